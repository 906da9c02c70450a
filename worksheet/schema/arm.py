"""An arm: one complete arrangement of run data, pool size, selector and offer."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from worksheet.schema.source import Runs
from worksheet.schema.values import ANY_CASE, Cell, Cells, Count, Figure, Rate, Section

MAX_POOL = 10_000

Rule = Literal[
    "first", "fastest", "recorded", "highest-score", "first-accepted", "until-pass", "majority", "oracle"
]
Timing = Literal["concurrent", "sequential"]
Metric = Literal["delivered", "pass@1", "oracle", "mean-score", "elo", "net-improvement"]

_RULES_THAT_READ = {
    "column": ("recorded", "highest-score", "first-accepted", "majority"),
    "threshold": ("highest-score", "first-accepted"),
    "prefer": ("highest-score", "first-accepted"),
    "otherwise": ("first-accepted", "until-pass"),
    "weight": ("majority",),
}


def _threshold(typed: Any) -> Any:
    return 1 if str(typed).lower() == "true" else typed


Threshold = Annotated[Figure, BeforeValidator(_threshold, json_schema_input_type=float | str | bool)]
Thresholds = Annotated[
    Annotated[Threshold, Tag("[one]")] | Annotated[tuple[Threshold, ...], Tag("[list]")],
    Discriminator(lambda typed: "[list]" if isinstance(typed, list | tuple) else "[one]"),
]


class Selector(Section):
    """How one candidate of the pool comes to be returned."""

    rule: Annotated[Rule, ANY_CASE] = Field(description="Which candidate is returned.")
    column: str | None = Field(None, description="The signal's column, if it is not the rule's usual one.")
    threshold: Thresholds | None = Field(
        None,
        description="The least signal that is accepted. An escalation may list one for each step but the last.",
    )
    prefer: Annotated[Literal["high", "low"], ANY_CASE] | None = Field(
        None,
        description="`low` for a signal such as a perplexity: the lowest wins, and `threshold` is the most "
        "that is accepted.",
    )
    otherwise: Annotated[Literal["abstain", "last"], ANY_CASE] | None = Field(
        None, description="What happens when no candidate is accepted. Left out, the arm abstains."
    )
    weight: str | None = Field(None, description="A column that weights each vote of a `majority`.")
    by: Annotated[Literal["rule", "model", "human"], ANY_CASE] | None = Field(
        None, description="Who or what selects."
    )
    signal: str | None = Field(None, description="What the selector sees, in words.")
    label_access: Annotated[Literal["none", "production", "evaluation-only"], ANY_CASE] | None = Field(
        None,
        description="Whether it sees the grading check: not at all, also in the live system, "
        "or only in this evaluation (which makes the arm a diagnostic).",
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        for key, rules in _RULES_THAT_READ.items():
            if getattr(self, key) is not None and self.rule not in rules:
                raise ValueError(
                    f"`{self.rule}` does not use `{key}`. Remove it, or use {' or '.join(rules)}."
                )
        return self


def _filled_in(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    return {key: value for key, value in typed.items() if value is not None}


class Assumptions(Section):
    """Figures that stand in until the arm has run data."""

    pass_rate: Rate | None = Field(None, description="The chance that one attempt passes.")
    selector_accuracy: Rate | None = Field(
        None, description="The chance of picking a pass when there is one."
    )
    usage: Annotated[dict[str, Cell], BeforeValidator(_filled_in)] = Field(
        {}, description="Any run column per attempt, such as `{cost: 0.01}`."
    )
    billable_share: Rate | None = Field(
        None, description="The share of rows that an offer's `where` matches."
    )


class Claim(Section):
    """A figure that someone quotes for this arm."""

    metric: Annotated[Metric, ANY_CASE] = Field(description="What the figure really measures.")
    value: Figure = Field(description="The quoted figure.")
    source: str | None = Field(None, description="Where it was quoted.")
    n: Count | None = Field(None, description="The number of candidates behind it.")
    tasks: Count | None = Field(None, description="The number of tasks behind it.")
    run_by: str | None = Field(None, description="Who measured it.")
    version: str | None = Field(None, description="The version that was measured.")

    @model_validator(mode="after")
    def _rates_are_shares(self) -> Self:
        if self.metric in ("delivered", "pass@1", "oracle") and not 0 <= self.value <= 1:
            raise ValueError(
                "This `value` is a rate. Write a share from 0 to 1, or a percentage such as 80%."
            )
        return self


Conditions = Annotated[
    Annotated[dict[str, Cell], BeforeValidator(_filled_in), Tag("[mapping]")] | Annotated[str, Tag("[text]")],
    Discriminator(lambda typed: "[mapping]" if isinstance(typed, dict) else "[text]"),
]


class Arm(Section):
    """One way of running or buying the work."""

    n: Annotated[Count, Field(le=MAX_POOL)] = Field(1, description="Candidates generated for each task.")
    runs: Runs | None = Field(
        None, description="This arm's own run data, in place of the default; `none` for a quote with no data."
    )
    system: Cells | None = Field(
        None, description="Which `system` of the data. A list is an escalation: one attempt from each."
    )
    conditions: Conditions | None = Field(None, description="Model, prompt and settings, as keys or as text.")
    stopping: str | None = Field(None, description="When generation stops, in words.")
    timing: Annotated[Timing, ANY_CASE] | None = Field(
        None,
        description="Whether candidates are generated at once or one after another. Left out, at once, "
        "except for `until-pass` and an escalation by `first-accepted`.",
    )
    selector: Selector | None = Field(None, description="How the returned candidate is chosen.")
    offer: str | None = Field(None, description="The offer that prices it. Left out, the `cost` column.")
    pilot_offer: str | None = Field(
        None, description="The offer that prices its evaluation, if the contract's prices do not apply."
    )
    assume: Assumptions | None = Field(None, description="Figures to use while there is no run data.")
    claim: Claim | None = Field(None, description="A quoted figure, held against the measurement.")

    @property
    def escalates(self) -> bool:
        """Whether it tries several systems in turn."""
        return len(self.system or ()) > 1

    @property
    def assumes(self) -> bool:
        """Whether any figure is assumed for it."""
        return bool(self.assume and self.assume.model_fields_set)

    @model_validator(mode="before")
    @classmethod
    def _one_attempt_per_system(cls, typed: Any) -> Any:
        if isinstance(typed, dict) and isinstance(typed.get("system"), list) and typed.get("n") is None:
            return typed | {"n": len(typed["system"]) or 1}
        return typed

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.system and self.escalates and self.n != len(self.system):
            raise ValueError(
                f"An escalation takes one attempt from each system. Set `n: {len(self.system)}`."
            )
        if self.selector and self.selector.rule == "until-pass" and self.timing == "concurrent":
            raise ValueError("`until-pass` retries one after another. Remove `timing: concurrent`.")
        if self.selector and isinstance(self.selector.threshold, tuple):
            systems = [system.casefold() for system in self.system or ()]
            fits = len(set(systems)) == len(systems) == len(self.selector.threshold) + 1
            if not (fits and self.escalates and self.selector.rule == "first-accepted"):
                raise ValueError(
                    "A list of thresholds is for `first-accepted` on an escalation of different systems. "
                    "Give one for each step but the last."
                )
        return self
