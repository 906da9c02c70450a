"""The result: one object feeds the terminal, JSON, HTML, PDF and Markdown.

Rates are fractions, money is a number in `currency`, and what is unknown or unbounded is null.
"""

import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from worksheet.findings import Finding
from worksheet.schema.arm import Rule, Timing
from worksheet.schema.worksheet import FORMAT_VERSION, Goal, Grader

Basis = Literal["measured", "assumed", "claimed"]
LimitStatus = Literal["met", "missed", "unclear"]
Status = Literal["supported", "close-call", "further-evaluation", "none-fits", "trade-off"]


class Figures(BaseModel):
    """The base of every part of a result."""

    model_config = ConfigDict(
        defer_build=True,
        serialize_by_alias=True,
        validate_by_name=True,
        json_schema_serialization_defaults_required=True,
    )


class Estimate(Figures):
    """A figure and its interval. An assumed or claimed figure has no interval."""

    value: float | None = Field(description="The estimate.")
    low: float | None = Field(None, description="The interval's lower end.")
    high: float | None = Field(None, description="The interval's upper end.")


def value_of(estimate: Estimate | None) -> float:
    """The estimate, or 0 where there is none: for ordering and for tests of size, never for display."""
    return estimate.value if estimate and estimate.value is not None else 0.0


class Outcomes(Figures):
    """Where the tasks went. The four sum to `tasks`; a mean over draws can be fractional."""

    passed: float = Field(description="A passing answer was delivered within the per-task limits.")
    over_limit: float = Field(description="The answer passes, but was too late or too dear.")
    failed: float = Field(description="The answer does not pass.")
    abstained: float = Field(description="Nothing was returned.")


class Usage(Figures):
    """Tokens over all tasks."""

    input_tokens: float | None = Field(None, description="All input, cached input included.")
    output_tokens: float | None = Field(None, description="All output, reasoning included.")
    cached_tokens: float | None = Field(None, description="Input read from a cache.")


class Time(Figures):
    """Seconds to delivery."""

    p50: float | None = Field(None, description="Half of the tasks took at most this long.")
    p95: float | None = Field(None, description="95% of the tasks took at most this long.")
    derived: bool = Field(False, description="Worked out from row durations, not measured as `elapsed`.")
    sampled: bool = Field(False, description="Taken from a seeded sample of the drawn pools.")


class Bayes(Figures):
    """Bayes@N: a posterior score for these very tasks. It never enters a charge or the verdict."""

    mu: float = Field(description="The posterior mean.")
    sigma: float = Field(description="The posterior standard deviation.")
    low: float = Field(description="The credible interval's lower end.")
    high: float = Field(description="The credible interval's upper end.")
    attempts: int = Field(description="N: the attempts that every task has.")
    rank: int | None = Field(None, description="Position by `mu`; overlapping intervals share a rank.")


class Grading(Figures):
    """The evaluation's own scoring, which is never charged."""

    cost: float | None = Field(description="Its recorded cost.")
    usage: Usage = Field(description="Its tokens.")
    models: list[str] = Field(description="The models that did it.")


class Segment(Figures):
    """An arm on one type of task."""

    tasks: int = Field(description="Tasks in the segment.")
    delivered: Estimate = Field(description="The delivered rate.")
    charge_per_pass: Estimate | None = Field(description="The charge per passing delivered answer.")
    gain: Estimate | None = Field(None, description="The paired gain over the baseline.")


class Repeats(Figures):
    """How the delivered rate varies between re-runs of the whole pool."""

    rates: list[float] = Field(description="The delivered rate in each repeat.")
    unstable: float = Field(description="The share of tasks whose outcome differs between repeats.")


class BillItem(Figures):
    """One row of a bill: `billed` ÷ `per` × `price` × `exchange` = `amount`."""

    name: str = Field(description="What is charged for.")
    quantity: float = Field(description="Units used, before allowances.")
    billed: float = Field(description="Units paid for at this price, after allowances, blocks and tiers.")
    price: float = Field(description="The price of `per` units, in the offer's currency.")
    per: float = Field(description="How many units the price buys.")
    exchange: float = Field(description="What one unit of the offer's currency costs.")
    amount: float = Field(description="The row's amount.")
    internal: bool = Field(description="Our own cost, not the vendor's bill.")


class Tie(Figures):
    """What a rival would need to match the best arm on the goal."""

    pass_rate: float | None = Field(
        description="Its delivered rate at today's prices; null if none would do."
    )
    price_factor: float | None = Field(description="The multiple of its vendor's prices, at today's rate.")


class Audit(Figures):
    """What people found when they checked a sample of the grader's verdicts."""

    answers: int = Field(description="Answers that the arm could deliver and that were checked.")
    wrong: int = Field(description="Those of them on which the grader was wrong.")
    by_grader: Estimate = Field(description="The delivered rate on the grader's word, uncorrected.")
    false_passes: Estimate | None = Field(description="The share of the grader's passes that really fail.")
    false_fails: Estimate | None = Field(description="The share of the grader's fails that really pass.")


class Term(Figures):
    """An arm over the whole contract."""

    months: int = Field(description="The length of the term.")
    tasks: float = Field(description="Tasks over the term.")
    passes: Estimate | None = Field(description="Passing delivered answers over the term.")
    bill: Estimate = Field(description="The cash that is paid over the term.")
    total: Estimate | None = Field(description="The bill, plus failures if they have a cost.")
    monthly_bills: list[float] = Field([], description="Each month's bill; they sum to `bill`.")
    monthly_tasks: list[float] = Field([], description="Each month's tasks.")
    items: list[BillItem] = Field([], description="The term's bill, itemised.")


class ArmResult(Figures):
    """One arm's figures."""

    model_config = ConfigDict(frozen=True)

    n: int = Field(description="Candidates per task.")
    tasks: int = Field(description="Tasks measured; 0 with no run data.")
    deployable: bool = Field(description="False for a diagnostic, which has no delivered figures.")
    basis: Basis = Field(description="Where the figures come from.")
    rule: Rule = Field(description="The selector's rule, stated or by default.")
    timing: Timing = Field(description="Whether candidates are generated at once or in turn.")
    derived: bool = Field(False, description="Pools were drawn from a larger set of attempts.")
    sampled: bool = Field(False, description="A seeded sample of draws stands in, within 0.3 points.")
    attempts: int = Field(0, description="Recorded attempts behind the figures.")
    generated: float = Field(0, description="Candidates generated for a task, on average.")
    statuses: dict[str, int] = Field({}, description="Attempts that were not `ok`, by status.")
    missing_tasks: int = Field(0, description="Tasks with no rows, counted as failed by `missing: fail`.")
    first_attempt: Estimate | None = Field(None, description="The first recorded attempt passes.")
    pass_at_1: Estimate | None = Field(None, description="One attempt passes.")
    oracle: Estimate | None = Field(None, description="The pool holds a pass. A diagnostic.")
    pass_all: Estimate | None = Field(None, description="Every candidate in the pool passes.")
    selected: Estimate | None = Field(None, description="The returned answer passes.")
    delivered: Estimate | None = Field(None, description="It passes, within the per-task limits.")
    mean_score: Estimate | None = Field(None, description="The mean `grade` of an attempt.")
    charge_per_pass: Estimate | None = Field(
        None, description="All charged work ÷ passing delivered answers."
    )
    total_cost: Estimate | None = Field(None, description="Per task: the charge plus the cost of failures.")
    charge: float | None = Field(None, description="All charged work on the measured tasks.")
    charge_per_task: float | None = Field(None, description="The mean charge for one task.")
    charge_unknown: str | None = Field(None, description="Why the charge is not established.")
    outcomes: Outcomes | None = Field(None, description="Where the tasks went.")
    unused_passes: float | None = Field(None, description="Failed or abstained pools that held a pass.")
    unused_in_abstained: float | None = Field(None, description="Those of them that abstained.")
    usage: Usage = Field(default_factory=Usage, description="Tokens of the charged work.")
    seconds: Time = Field(default_factory=Time, description="Time to delivery.")
    grading: Grading | None = Field(None, description="The evaluation's own scoring.")
    bayes: Bayes | None = Field(None, description="Bayes@N.")
    limits: dict[str, LimitStatus] = Field(
        {},
        description="Each limit, and `do_nothing`. A per-task limit appears only if it cannot be applied.",
    )
    segments: dict[str, Segment] = Field({}, description="The breakdown by `segment`.")
    repeats: Repeats | None = Field(None, description="Variation between repeats.")
    bottleneck: Literal["finding", "recognising", "limits"] | None = Field(
        None, description="What loses the most tasks: no pass in the pool, a pass not picked, or the limits."
    )
    accuracy_needed: float | None = Field(
        None,
        description="How often a selector must pick a pass, given one, for the arm to pay; can exceed 1.",
    )
    diagnosis: str | None = Field(None, description="The bottleneck or the accuracy needed, in words.")
    monthly_bill: float | None = Field(
        None, description="The mean month's charge, where the volume is given."
    )
    term: Term | None = Field(None, description="The whole contract, where the volume is given.")
    audit: Audit | None = Field(None, description="The check on the grader, where there is `audited`.")
    bill: list[BillItem] = Field([], description="`compare`: that month, itemised.")
    rank: int | None = Field(None, description="`compare`: position on the goal; ties share one.")
    dominated_by: str | None = Field(
        None, description="`compare`: an arm that costs no more and passes more."
    )
    to_tie: Tie | None = Field(None, description="What it would take to tie the best arm.")
    mean_position: float | None = Field(None, description="`compare`: mean rank by success across segments.")


class Comparison(Figures):
    """One arm against another, on the same tasks."""

    arm: str = Field(description="The arm.")
    against: str = Field(description="The arm that it is held against.")
    gain: Estimate = Field(description="The paired difference in delivered rate.")
    charge_ratio: Estimate | None = Field(description="Its charge per pass ÷ the other's.")
    charge_per_extra_pass: Estimate | None = Field(description="The extra charge ÷ the extra passes.")
    total_cost_difference: Estimate | None = Field(description="Its total cost per task less the other's.")
    wins: int | None = Field(
        description="Tasks on which it delivers a pass more often; null if verdicts are estimated."
    )
    ties: int | None = Field(description="Tasks on which the two are level.")
    losses: int | None = Field(description="Tasks on which it delivers a pass less often.")
    elo: float | None = Field(description="Wins, ties and losses as a gap on the Elo scale.")
    summary: str = Field(description="The comparison in words.")
    breadth: str | None = Field(description="Whether a gain is broad or comes from a few tasks, in words.")


class Worth(Figures):
    """More testing, held against what a wrong choice could lose over the term."""

    expected_loss: float = Field(description="What choosing now loses on average, since it may be wrong.")
    tasks: int | None = Field(description="The tasks in question; null if no number would settle it.")
    cost: float | None = Field(description="What they cost, as far as that is priced.")
    avoided: float | None = Field(description="The part of the expected loss that they would avoid.")
    pays: bool = Field(description="They avoid more than they cost.")
    best_tasks: int = Field(description="The number, up to that, which gains the most; 0 if none pays.")
    best_cost: float = Field(description="What that number costs.")


class Verdict(Figures):
    """What the evidence says, whatever the person chose."""

    status: Status = Field(description="The kind of verdict.")
    arm: str | None = Field(description="The leader, if there is one.")
    headline: str = Field(description="The verdict in a few words.")
    reason: str = Field(description="Why, and what to do about it.")
    goal: Goal | None = Field(description="The goal that was applied.")
    tied: list[str] = Field([], description="Arms that cannot be separated from the leader.")
    ruled_out: list[str] = Field([], description="Arms that miss a limit or are shown to be worse.")
    signable: list[str] = Field([], description="Arms that may be chosen without an override.")
    most_to_lose: float | None = Field(
        None,
        description="How far the chosen arm, else the leader, could trail an arm that is not ruled out: "
        "a share of the charge per pass, a difference of rates, or money a task, as the goal is.",
    )
    more_tasks: int | None = Field(None, description="About how many more tasks would settle it.")
    more_labels: int | None = Field(
        None, description="About how many more audited answers would settle it, if the audit keeps it open."
    )
    worth: Worth | None = Field(
        None, description="For a close call with a volume: whether more tasks are worth their price."
    )
    arm_by_grader: str | None = Field(
        None, description="The leader on the grader's word alone, if the correction changed it."
    )
    overridden: bool = Field(False, description="The person's choice departs from it, with an override.")


class Span(Figures):
    """The range over which one arm is the best."""

    arm: str = Field(description="The arm.")
    start: int | float = Field(alias="from", description="Where the range begins.")
    to: int | float | None = Field(description="Where it ends; null if it never does.")
    to_low: float | None = Field(None, description="By failure cost: the lower end of the interval of `to`.")
    to_high: float | None = Field(None, description="Its upper end; null if `to` is not established.")


class DataFile(Figures):
    """A file of run data."""

    name: str = Field(description="Its path, relative to the worksheet.")
    format: str = Field(description="The format that it was read as.")
    rows: int = Field(description="Rows that it gave. A joined file gives columns, and no rows.")
    sha256: str = Field("", description="The hash of its bytes, taken when it was read.")


class LeftOut(Figures):
    """Run data that is no part of the figures, at the user's own word or the harness's."""

    what: str = Field(description="The rows, column or file.")
    why: str = Field(description="The key that leaves it out, as typed, or the harness's reason.")
    rows: int | None = Field(None, description="How many rows that is.")
    charge: float | None = Field(None, description="Their recorded cost, if they have one.")


class ReadAs(Figures):
    """One choice that was made in reading the run data."""

    model_config = ConfigDict(frozen=True)

    key: str = Field(description="The key of `runs` that states it, such as `columns`, `where` or `scorer`.")
    text: str = Field(description="The choice, as a sentence.")


class Money(Figures):
    """The chosen arm, or the leader while there is no choice, over the term."""

    arm: str = Field(description="The arm.")
    against: str | None = Field(description="`workflow.today`, else the best other arm.")
    saving: Estimate | None = Field(description="What it saves against that arm over the term, all in.")
    regret: float | None = Field(description="The most that it could plausibly lose to any other arm.")
    regret_to: str | None = Field(None, description="The arm to which it could lose that.")
    by_volume: list[Span] = Field(
        [], description="The best arm on the goal at the stated volume, and the next on either side."
    )
    by_failure_cost: list[Span] = Field(
        [], description="The arm of least total cost by what a failure costs, among those within the limits."
    )


class Holdout(Figures):
    """Tasks that were set aside from tuning. The figures are measured on them alone."""

    share: float = Field(description="`uncertainty.holdout`.")
    tasks: int = Field(description="Tasks held out.")
    tuning_tasks: int = Field(description="The other tasks, on which `search` and `sweep` choose.")


class Change(Figures):
    """A worksheet field that differs from the locked plan."""

    key: str = Field(description="The field's dotted path.")
    old: str | None = Field(description="The locked value.")
    new: str | None = Field(description="The present value.")


class LockStatus(Figures):
    """The worksheet held against its locked plan."""

    date: datetime.date = Field(description="The day that the lock gives for itself.")
    data_existed: bool = Field(description="Run data already existed when it was locked.")
    records: int = Field(description="How many times the plan was locked.")
    changes: list[Change] = Field(description="What has changed since.")


class Result(Figures):
    """What `compute --json` prints."""

    version: int = Field(FORMAT_VERSION, description="The version of this format.")
    currency: str = Field(description="The currency of every sum.")
    confidence: float = Field(description="The level of every interval.")
    findings: list[Finding] = Field(description="Problems, gravest first.")
    verdict: Verdict | None = Field(description="The verdict; null for a quick look or a plan.")
    by_failure_cost: list[Span] = Field(description="The arm of least total cost, by what a failure costs.")
    arms: dict[str, ArmResult] = Field(description="Each arm's figures.")
    comparisons: dict[str, Comparison] = Field(description="Each arm against the baseline.")
    convergence_at: int | None = Field(None, description="Attempts from which the Bayes@N ranking is final.")
    data: list[DataFile] = Field([], description="The run data that was read.")
    left_out: list[LeftOut] = Field([], description="Run data that is no part of the figures.")
    read_as: list[ReadAs] = Field([], description="How the run data was read.")
    grader: Grader | None = Field(None, description="Who gave the verdicts, as stated or as a log shows.")
    holdout: Holdout | None = Field(None, description="The held-out tasks, if there are any.")
    money: Money | None = Field(None, description="The decision in money, where the volume is given.")
    what_if: dict[str, float] = Field(
        {}, description="`volume` or `failure_cost`, where one replaced the worksheet's. The page is a draft."
    )
    lock: LockStatus | None = Field(None, description="The locked plan, if there is one.")

    @property
    def draft(self) -> bool:
        """A blocker keeps the signature lines off the page."""
        return bool(self.what_if) or any(found.level != "warning" for found in self.findings)
