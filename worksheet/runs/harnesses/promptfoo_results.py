"""One row of promptfoo's output: which test and provider it is of, what it used, and how it was graded."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from worksheet.runs.harnesses.fields import content_digest
from worksheet.runs.harnesses.usage import LoggedUsage
from worksheet.runs.json_text import Amount, Fields
from worksheet.runs.json_values import as_list, as_mapping
from worksheet.runs.token_counts import whole_counts
from worksheet.schema.values import LARGEST

# These assertions fail every output but one, however good the others are.
COMPARISONS = ("select-best", "max-score")
_BY_MODEL = (
    *("agent-rubric", "llm-rubric", "search-rubric", "g-eval", "pi"),
    *("factuality", "classifier", "moderation"),
    *("answer-relevance", "conversation-relevance", "trajectory:goal-success"),
    *("context-faithfulness", "context-recall", "context-relevance"),
)
_BY_MODEL_PREFIXES = ("model-graded-", "similar", "promptfoo:redteam:")
_RUNTIME_VARIABLES = ("_conversation", "sessionId", "sessionIds")
_PROVIDER_ERROR = 2


class _Details(Struct, rename="camel"):
    reasoning: Amount | None = None
    cache_read_input_tokens: Amount | None = None
    cache_creation_input_tokens: Amount | None = None


class PromptfooTokens(Struct, rename="camel"):
    """Tokens as promptfoo logs them."""

    prompt: Amount | None = None
    completion: Amount | None = None
    cached: Amount | None = None
    total: Amount | None = None
    num_requests: Amount | None = None
    completion_details: _Details | None = None

    def converted(self, model: str | None, cost: float | None = None) -> LoggedUsage:
        """The same in our convention."""
        # A replay from promptfoo's own cache has only a total.
        if not (self.prompt or self.completion):
            return LoggedUsage(model, cost=cost)
        details = self.completion_details or _Details()
        prompt = self.prompt or 0.0
        written = details.cache_creation_input_tokens or 0.0
        read = details.cache_read_input_tokens or 0.0
        if not read and self.cached and self.cached <= prompt:
            read = self.cached
        counts = whole_counts(
            prompt,
            self.completion or 0.0,
            cache=read + written,
            reasoning=details.reasoning or 0.0,
            total=self.total,
        )
        usage = LoggedUsage.of_counts(model, counts, read, written)
        return msgspec.structs.replace(usage, cost=cost, calls=self.num_requests or 1)


class Response(Struct, rename="camel"):
    """What the provider returned."""

    output: object = None
    cached: bool | None = None
    cost: Amount | None = None
    token_usage: PromptfooTokens | None = None


class _Remarks(Struct, rename="camel"):
    grader_error: object = None


class Assessment(Struct, rename="camel"):
    """The result of one assertion, or of all of a test's."""

    passed: bool = msgspec.field(default=False, name="pass")
    score: float | None = None
    reason: object = None
    assertion: dict[str, Any] | None = None
    tokens_used: PromptfooTokens | None = None
    metadata: _Remarks | None = None
    component_results: "list[Assessment | None] | None" = None

    def option(self, name: str) -> Any:
        """One key of the assertion, as it was configured."""
        return (self.assertion or {}).get(name)

    @property
    def weight(self) -> float:
        """How much the assertion counts. One of weight 0 always passes."""
        weight = self.option("weight")
        return weight if isinstance(weight, int | float) and 0 <= weight < LARGEST else 1

    @property
    def used_tokens(self) -> bool:
        """Whether grading called a model that counts tokens."""
        return bool(self.tokens_used and (self.tokens_used.total or self.tokens_used.prompt))

    @property
    def is_by_model(self) -> bool:
        """Whether a model gave this result."""
        kind = str(self.option("type")).removeprefix("not-")
        return kind in _BY_MODEL or kind.startswith(_BY_MODEL_PREFIXES) or self.used_tokens

    @property
    def broke(self) -> bool:
        """Whether it failed only because a grader gave no verdict."""
        if self.metadata and self.metadata.grader_error:
            return True
        failed = [member for member in self.component_results or () if member and not member.passed]
        return not self.passed and bool(failed) and all(member.broke for member in failed)

    def at_best(self) -> "Assessment":
        """The same, but passing if its grader broke."""
        if self.broke:
            return msgspec.structs.replace(self, passed=True, score=1.0)
        return self

    def leaves(self) -> Iterator["Assessment"]:
        """The assertion itself or, for an `assert-set`, its members."""
        if not self.component_results:
            yield self
        for member in filter(None, self.component_results or ()):
            yield from member.leaves()


class _Test(Struct, rename="camel"):
    vars: dict[str, Any] | None = None
    asserts: list[dict[str, Any]] | None = msgspec.field(default=None, name="assert")
    description: str | None = None
    threshold: float | None = None
    metadata: Fields | None = None
    options: dict[str, Any] | None = None
    provider: object = None
    provider_output: object = None


class PromptfooColumn(NamedTuple):
    """A provider with a prompt. A provider that only one test names has no index in the table."""

    name: str
    position: int | None
    prompt: str


class PromptfooResult(Struct, rename="camel"):
    """One output and its grading."""

    success: bool
    id: str | None = None
    score: float | None = None
    named_scores: dict[str, float | bool | None] | None = None
    provider: dict[str, Any] | str | None = None
    prompt: dict[str, Any] | None = None
    prompt_idx: int | None = None
    test_idx: int = 0
    test_case: _Test = msgspec.field(default_factory=_Test)
    vars: dict[str, Any] | None = None
    response: Response | None = None
    grading_result: Assessment | None = None
    failure_reason: int | None = None
    error: object = None
    cost: Amount | None = None
    latency_ms: Amount | None = None
    line: int | None = None

    @property
    def provider_id(self) -> str:
        """The provider that answered: the test's own if it has one, though the row names the column's."""
        return provider_id(self.test_case.provider or self.provider) or "provider"

    @property
    def column(self) -> PromptfooColumn:
        """The system that gave this output."""
        prompt = self.prompt or {}
        label = str(prompt.get("label", prompt.get("display")))
        name = _provider_name(self.provider)
        if self.test_case.provider and self.provider_id != provider_id(self.provider):
            return PromptfooColumn(_provider_name(self.test_case.provider), None, label)
        return PromptfooColumn(name, self.prompt_idx, label)

    @property
    def errored(self) -> bool:
        """`error` is also set by a failed assertion; older output has no `failureReason` to tell which."""
        if self.failure_reason is not None:
            return self.failure_reason == _PROVIDER_ERROR
        return bool(self.error) and (self.response or Response()).output is None

    @property
    def is_unchecked(self) -> bool:
        """Whether neither an assertion nor a person looked at the output."""
        reason = (self.grading_result or Assessment()).reason
        return (self.test_case.asserts == [] or reason == "No assertions") and not self.component("human")

    @property
    def variables(self) -> dict[str, Any]:
        """The test's question, without what promptfoo adds as it runs."""
        given = self.test_case.vars or self.vars or {}
        return {k: v for k, v in given.items() if k not in _RUNTIME_VARIABLES and not k.startswith("__")}

    @property
    def task(self) -> str:
        """`--repeat` gives each repeat a new index, so a test is known by its content."""
        test = self.test_case
        content: list[object] = [self.variables, test.description, _asserted(test.asserts)]
        if test.threshold is not None:
            content.append(test.threshold)
        return "test-" + content_digest(content)[1:13]

    def components(self) -> Iterator[Assessment]:
        """The test's own assertions. The members of an `assert-set` follow it, and are left to it."""
        grading = self.grading_result or Assessment()
        if not grading.component_results and grading.assertion:
            yield grading
        members = 0
        for component in grading.component_results or ():
            if members:
                members -= 1
            elif component:
                members = len(component.component_results or ())
                yield component

    def component(self, *kinds: str) -> Assessment | None:
        """The first assertion of one of these types."""
        return next((each for each in self.components() if each.option("type") in kinds), None)

    def checks(self) -> list[Assessment]:
        """The assertions that judge this output on its own: no comparison, and no person's rating."""
        return [each for each in self.components() if each.option("type") not in (*COMPARISONS, "human")]


def provider_id(provider: object) -> str | None:
    """A provider's id, whether it is written as text, as `{id: ID}` or as `{ID: {...}}`."""
    if not provider:
        return None
    if not isinstance(provider, dict):
        return str(provider)
    if "id" in provider:
        return str(provider["id"])
    return str(next(iter(provider))) if len(provider) == 1 else None


def _provider_name(provider: object) -> str:
    return str(as_mapping(provider).get("label") or provider_id(provider) or "provider")


def _asserted(assertions: object) -> list[object]:
    found: list[object] = []
    for assertion in as_list(assertions):
        if not isinstance(assertion, dict) or assertion.get("type") in (*COMPARISONS, "human"):
            continue
        details = [assertion[key] for key in ("threshold", "config", "transform") if assertion.get(key)]
        found.append(
            [assertion.get("type"), assertion.get("value"), *details, *_asserted(assertion.get("assert"))]
        )
    return found
