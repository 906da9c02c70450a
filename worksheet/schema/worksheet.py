"""The worksheet: everything that a person states."""

import datetime
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from worksheet.findings import ACCEPTABLE
from worksheet.schema.arm import Arm
from worksheet.schema.offer import Offer
from worksheet.schema.source import Runs, RunSource
from worksheet.schema.values import (
    ANY_CASE,
    LARGEST,
    ONE_OR_MORE,
    Cell,
    Cells,
    Count,
    Currency,
    Figure,
    Money,
    Rate,
    Seconds,
    Section,
    Units,
)

FORMAT_VERSION = 1
MAX_ARMS = 100
MAX_MONTHS = 120
FURTHER_EVALUATION = "further-evaluation"

Goal = Literal["lowest-charge-per-pass", "highest-success", "lowest-total-cost"]
Grader = Literal["code", "people", "model"]


def _monthly_growth(growth: float) -> float:
    if not -1 < growth < 1:
        raise ValueError(
            "`growth` must be under 100% a month, up or down. Write it with a percent sign, such as 2%."
        )
    return growth


Volume = Annotated[
    Annotated[Count, Tag("[number]")]
    | Annotated[list[Units], Field(min_length=1, max_length=MAX_MONTHS), Tag("[list]")],
    Discriminator(lambda typed: "[list]" if isinstance(typed, list | tuple) else "[number]"),
]


def _whole_mix(mix: dict[str, float]) -> dict[str, float]:
    if len({name.casefold() for name in mix}) < len(mix):
        raise ValueError("`mix` names a segment twice. Give each one share.")
    total = sum(mix.values())
    if mix and abs(total - 1) > 0.015:  # three shares of 33% will do
        raise ValueError(f"The shares of `mix` add up to {100 * total:.4g}%. Make them add up to 100%.")
    return mix


class Workflow(Section):
    """Who gets the output, and in what form."""

    receiver: str | None = Field(None, description="Who or what receives the output.")
    delivers: Annotated[Literal["answer", "answer-or-abstention", "pool"], ANY_CASE] = Field(
        "answer-or-abstention",
        description="`answer` counts an abstention as a failure; `pool` hands all candidates to a person.",
    )
    tasks_per_month: Volume | None = Field(
        None, description="The expected volume, or a list with one for each month. Monthly terms need it."
    )
    growth: Annotated[Figure, AfterValidator(_monthly_growth)] = Field(
        0.0, description="How much a single volume grows each month, such as `2%`."
    )
    months: Annotated[Count, Field(le=MAX_MONTHS)] | None = Field(
        None, description="The length of the term. Left out, that of a list of volumes, or one month."
    )
    today: str | None = Field(None, description="The arm that runs now. Savings are against it.")
    task_name: str = Field("task", description="The page's word for a task, such as `ticket`.")
    mix: Annotated[dict[Cell, Rate], AfterValidator(_whole_mix)] = Field(
        {}, description="Each `segment`'s share of real work, to which every figure is weighted."
    )

    @property
    def stated_months(self) -> int | None:
        """The length of the term, if `months` or a list of volumes gives one."""
        if isinstance(self.tasks_per_month, list):
            return len(self.tasks_per_month)
        return self.months

    @property
    def volume(self) -> float | None:
        """The single volume, or the mean of the list. It is what `--volume` replaces."""
        if isinstance(self.tasks_per_month, list):
            return float(sum(self.tasks_per_month) / len(self.tasks_per_month))
        return self.tasks_per_month

    @model_validator(mode="after")
    def _gives_one_term(self) -> Self:
        volumes = self.tasks_per_month
        if not isinstance(volumes, list):
            if self.growth and not (volumes and self.months):
                raise ValueError(
                    "`growth` needs a first month and a term. Add `tasks_per_month` and `months`."
                )
            if volumes and self.months and volumes * (1 + self.growth) ** self.months > LARGEST:
                raise ValueError("At this `growth` a month, the volume passes 1e15. Lower it.")
        elif self.growth:
            raise ValueError("A list gives each month's volume already. Remove `growth`.")
        elif self.months not in (None, len(volumes)):
            raise ValueError(
                f"`tasks_per_month` has {len(volumes)} volumes, and `months` is {self.months}. "
                "Give one for each month."
            )
        elif not any(volumes):
            raise ValueError("`tasks_per_month` has no tasks in any month. Give the expected volumes.")
        return self


class Success(Section):
    """What counts as a pass."""

    criterion: str | None = Field(None, description="What an answer must do to pass.")
    scored_by: str | None = Field(None, description="Who or what applies the criterion.")
    grader: Annotated[Grader, ANY_CASE] | None = Field(
        None, description="What gives the verdicts: `code`, `people`, or a `model`, which needs an audit."
    )
    ambiguous: str | None = Field(None, description="How partial answers, errors and timeouts count.")
    rubric: dict[str, Figure] = Field({}, description="The weight of each category in the `grade` column.")


class Budget(Section):
    """The goal, and the limits that an arm must keep."""

    currency: Currency = Field("USD", description="The currency of every figure, as a three-letter code.")
    exchange: dict[Currency, Annotated[Money, Field(gt=0)]] = Field(
        {}, description="What one unit of another currency costs, such as `{EUR: 1.10}`."
    )
    goal: Annotated[Goal, ANY_CASE] | None = Field(
        None,
        description="What the best arm is best at. Left out: `lowest-total-cost` given a `failure_cost`, "
        "else `lowest-charge-per-pass` given a `min_success`, else none.",
    )
    min_success: Rate | None = Field(None, description="The least share of tasks that must get a pass.")
    max_charge_per_pass: Money | None = Field(None, description="The most that a passing answer may cost.")
    max_seconds: Seconds | None = Field(None, description="A later answer does not count as delivered.")
    max_charge_per_task: Money | None = Field(
        None, description="A dearer answer does not count as delivered."
    )
    max_n: Count | None = Field(None, description="The most candidates that an arm may generate for a task.")
    failure_cost: Money | None = Field(None, description="What a task without a passing answer costs us.")
    abstention_cost: Money | None = Field(None, description="What an abstention costs us, if that differs.")

    @property
    def effective_goal(self) -> Goal | None:
        """The stated goal, or else the one that a failure cost or a floor implies."""
        if self.goal:
            return self.goal
        if self.failure_cost is not None:
            return "lowest-total-cost"
        if self.min_success is not None:
            return "lowest-charge-per-pass"
        return None

    @property
    def cost_of_nothing(self) -> Decimal | None:
        """What a task costs if no arm is run at all, where that is a rival: under `lowest-total-cost`."""
        if self.effective_goal != "lowest-total-cost":
            return None
        if self.abstention_cost is not None:
            return self.abstention_cost
        return self.failure_cost

    def rate_of(self, currency: str | None) -> Decimal | None:
        """What one unit of `currency` costs in the budget's own."""
        if currency is None or currency == self.currency:
            return Decimal(1)
        return self.exchange.get(currency)


class Uncertainty(Section):
    """How sure the evaluation must be, and what it cannot speak for."""

    confidence: Annotated[Rate, Field(ge=0.5, le=0.9999)] = Field(
        0.95, description="The level of every interval."
    )
    strict: bool = Field(False, description="Use Clopper-Pearson intervals for rates: safer and wider.")
    tasks: Count | None = Field(None, description="The planned number of tasks, held against the data.")
    min_gain: Annotated[Rate, Field(gt=0)] = Field(0.03, description="The smallest gain worth acting on.")
    charge_tolerance: Rate = Field(
        0.1, description="How far the charge per pass may rise before `recheck` calls it worse."
    )
    power: Annotated[Rate, Field(ge=0.5, le=0.9999)] = Field(
        0.8, description="The chance that the planned evaluation reaches its verdict."
    )
    disagreement: Annotated[Rate, Field(gt=0)] | None = Field(
        None, description="The expected share of tasks that one arm passes and the other fails."
    )
    grading_cost: Money | None = Field(
        None, description="The expected cost of grading one attempt, for `plan`."
    )
    audit_cost: Money | None = Field(None, description="What it costs to have a person check one answer.")
    charge_spread: Annotated[Figure, Field(ge=0, le=10)] = Field(
        1.0, description="How much assumed usage varies between tasks: its standard deviation over its mean."
    )
    spend: Money | None = Field(None, description="The most that the evaluation may cost.")
    holdout: Annotated[Rate, Field(gt=0, lt=1)] | None = Field(
        None,
        description="The share of tasks that `search` and `sweep` never see. Figures are measured on them.",
    )
    prior: Runs | None = Field(None, description="Earlier runs on the same tasks, as the prior for Bayes@N.")
    workload: str | None = Field(None, description="Where the tasks came from, and how they were sampled.")
    limitations: str | None = Field(None, description="What this evaluation does not cover.")
    public_tasks: bool = Field(
        False, description="The tasks are public, so a model may have trained on them."
    )


class SearchSpace(Section):
    """What `worksheet search` may try."""

    signals: Annotated[list[str], ONE_OR_MORE, Field(max_length=8)] = Field(
        [], description="Columns that the live system has before grading, such as a confidence."
    )
    live_check: bool = Field(False, description="It also has the grading check, which admits `until-pass`.")
    steps: Annotated[Count, Field(le=6)] = Field(3, description="The most systems in one escalation.")
    offers: dict[str, str] = Field(
        {}, description="The offer that prices each system. Left out, that of its own arm, else `cost`."
    )


def _date(typed: object) -> object:
    text = str(typed).replace(",", "").strip()
    for spelling in ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return datetime.datetime.strptime(text, spelling).date()
    raise ValueError(f"`{typed}` is not a date that reads one way. Write it as 2027-01-31.")


def _acceptable(reasons: dict[str, str]) -> dict[str, str]:
    for code, reason in reasons.items():
        if code not in ACCEPTABLE:
            raise ValueError(f"`{code}` cannot be accepted. Mend it, or name one of {', '.join(ACCEPTABLE)}.")
        if not reason:
            raise ValueError(f"The page prints why `{code}` is accepted. Give the reason.")
    return reasons


class Decision(Section):
    """What the person decided, held against the verdict."""

    choice: str | None = Field(None, description=f"An arm's name, or `{FURTHER_EVALUATION}`.")
    reason: str | None = Field(None, description="Why.")
    override: str | None = Field(None, description="The reason for departing from the verdict.")
    accepts: Annotated[dict[str, str], AfterValidator(_acceptable)] = Field(
        {}, description="Blockers that cannot be mended, each with the reason for signing all the same."
    )
    approvers: Cells = Field(["Budget owner"], description="Who signs: one signature line each.")
    date: Annotated[datetime.date, BeforeValidator(_date)] | None = Field(
        None, description="The date that the page shows, as 2027-01-31."
    )


def _known_version(version: int) -> int:
    if version > FORMAT_VERSION:
        raise ValueError(f"This release reads format version {FORMAT_VERSION}. Upgrade `decision-worksheet`.")
    return version


class Worksheet(Section):
    """A decision worksheet. Figures need only `arms` and run data; sign-off needs every section."""

    version: Annotated[Count, AfterValidator(_known_version)] = Field(
        FORMAT_VERSION, description="The version of this file's format."
    )
    title: str | None = Field(None, description="The question to be decided.")
    workflow: Workflow = Field(default_factory=Workflow, description="Who gets the output, and in what form.")
    success: Success = Field(default_factory=Success, description="What counts as a pass.")
    runs: Runs | None = Field(None, description="Run data for every arm that names none of its own.")
    arms: dict[str, Arm] = Field(
        min_length=1, max_length=MAX_ARMS, description="The arrangements, by name. The first is the baseline."
    )
    offers: dict[str, Offer] = Field({}, description="Price lists and quotes, by name.")
    budget: Budget = Field(default_factory=Budget, description="The goal and the limits.")
    uncertainty: Uncertainty = Field(default_factory=Uncertainty, description="How sure we must be.")
    search: SearchSpace = Field(default_factory=SearchSpace, description="What `worksheet search` may try.")
    decision: Decision = Field(default_factory=Decision, description="What was decided, and who signs.")

    def runs_of(self, arm: Arm) -> RunSource | None:
        """The arm's run data, which is the default unless it names its own; None for a quote."""
        source = arm.runs or self.runs
        if source and source.path == ["none"]:
            return None
        return source

    @property
    def runs_of_arms(self) -> list[RunSource]:
        """The run data of each arm that has any."""
        return list(filter(None, map(self.runs_of, self.arms.values())))

    def has_default_data(self, arm: Arm) -> bool:
        """Whether the arm reads the default run data. Beside a default `path`, one that it lacks was forgotten."""
        if not arm.runs:
            return True
        if not self.runs:
            return not arm.runs.paths
        return arm.runs.paths == self.runs.paths

    def currency_of(self, offer: Offer | None) -> str:
        """The currency of an offer's prices, which is the budget's unless it names its own."""
        if offer and offer.currency:
            return offer.currency
        return self.budget.currency
