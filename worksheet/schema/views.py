"""What `compare`, `plan` and `sweep` give, beyond the result."""

from typing import Literal

from pydantic import Field

from worksheet.findings import Finding
from worksheet.schema.result import ArmResult, Comparison, Estimate, Figures, Holdout, Result, Span, Worth
from worksheet.schema.spend import Spend
from worksheet.schema.worksheet import FORMAT_VERSION, Goal


class Ranking(Result):
    """What `compare --json` prints."""

    volume: int | None = Field(description="The tasks a month that were priced; for a list, their mean.")
    goal: Goal = Field("lowest-charge-per-pass", description="What the arms are ranked on.")
    headline: str = Field(description="Which arm is best, in a few words.")
    summary: str = Field(description="By how much, how surely, and where that changes.")
    cheapest: list[Span] = Field(
        description="The cheapest arm by tasks a month: in total cost if that is the goal, else per pass."
    )
    head_to_head: list[Comparison] = Field(description="Each measured arm against the best measured one.")
    curves: dict[str, list[tuple[int, float]]] = Field(
        description="That figure for each arm at a spread of volumes, with both sides of its steps."
    )


class Reach(Figures):
    """What a number of tasks can show."""

    tasks: int = Field(description="The tasks to run.")
    chance: float | None = Field(description="The chance that they show what the plan is sized for.")
    detectable_gain: float | None = Field(description="The smallest gain that they show with the power.")


Aim = Literal["verdict", "gain"]


class Plan(Result):
    """What `plan --json` prints."""

    headline: str = Field(description="How many tasks to run, in a few words.")
    summary: str = Field(description="What that many can show, and at what cost.")
    tasks_needed: int | None = Field(description="Tasks to show what it is sized for, with the power.")
    sized_for: Aim = Field(
        "gain",
        description="The `verdict`, or where that cannot be planned for, `min_gain` and `min_success`.",
    )
    expected: str | None = Field(None, description="The arm that is expected to win, if any is.")
    request: Reach | None = Field(
        None, description="The tasks to approve: those planned, else those needed as far as `spend` allows."
    )
    tasks_affordable: int | None = Field(None, description="The most tasks that `uncertainty.spend` buys.")
    affordable: Reach | None = Field(None, description="What those can show.")
    tasks_by_segment: dict[str, int] = Field({}, description="The request, shared out under a `mix`.")
    worth: Worth | None = Field(None, description="With a volume: whether the request is worth its price.")
    chances: list[tuple[int, float]] = Field([], description="The chance of the verdict, by task count.")
    tasks_for_gain: int | None = Field(description="Tasks to detect `min_gain`, at the cautious end.")
    tasks_for_gain_range: tuple[int, int] | None = Field(description="Both ends, if disagreement is unknown.")
    tasks_for_success: int | None = Field(description="Tasks to show that `min_success` is met.")
    tasks_planned: int | None = Field(description="`uncertainty.tasks`.")
    detectable_gain: float | None = Field(description="The smallest gain that the planned tasks detect.")
    disagreement: float | None = Field(
        description="The share of tasks on which the arms are taken to disagree."
    )
    pilot: bool = Field(description="Measured figures replaced assumptions.")
    pilot_path: str | None = Field(
        None, description="The pilot's run data, if it is not the worksheet's own."
    )
    curve: list[tuple[int, float]] = Field(description="The detectable gain at a spread of task counts.")
    spend: Spend | None = Field(description="What the evaluation will cost.")
    columns: list[str] = Field(description="The columns that the run table will need.")
    notes: list[str] = Field(description="What the plan rests on.")


Over = Literal["n", "threshold"]


def setting_name(n: int, threshold: float | None = None) -> str:
    """What a sweep's `by_failure_cost` calls the arm at one setting."""
    return f"n={n}" if threshold is None else f"threshold={threshold:.15g}"


class Point(ArmResult):
    """The arm at one `n`, or at one threshold."""

    threshold: float | None = Field(None, description="The threshold, where that is what is swept.")
    gain: Estimate | None = Field(None, description="The paired gain over the point before.")
    charge_per_extra_pass: Estimate | None = Field(
        None, description="The charge of this step's extra passes."
    )
    step_too_small: bool = Field(False, description="The gain is within sampling error, so it is not priced.")

    @property
    def name(self) -> str:
        """What `best`, `tied` and `by_failure_cost` call it."""
        return setting_name(self.n, self.threshold)


class Sweep(Figures):
    """What `sweep --json` prints."""

    version: int = Field(FORMAT_VERSION, description="The version of this format.")
    currency: str = Field(description="The currency of every sum.")
    confidence: float = Field(description="The level of every interval.")
    findings: list[Finding] = Field(description="Problems, gravest first.")
    arm: str = Field(description="The arm that was swept.")
    over: Over = Field("n", description="What was varied.")
    holdout: Holdout | None = Field(None, description="If tasks are held out, the points are on the others.")
    points: list[Point] = Field(
        description="The arm at each `n` that its pools allow, or at thresholds from lax to strict."
    )
    best_threshold: float | None = Field(None, description="The best threshold, where that is what is swept.")
    best_n: int | None = Field(description="The best `n` for the goal, among those that meet the limits.")
    current: Point = Field(
        description="The arm as the worksheet has it. It is one of the points, unless it has no threshold."
    )
    best: str | None = Field(description="The best setting's name, such as `n=3`; it may be the current one.")
    tied: list[str] = Field(description="The settings that cannot be separated from the best.")
    saving: Estimate | None = Field(
        description="What the best saves on a task against the current setting, with any cost of failures."
    )
    gain: Estimate | None = Field(description="Its paired gain in delivered rate over the current setting.")
    by_failure_cost: list[Span] = Field(description="The `n` of least total cost, by what a failure costs.")
    summary: str = Field(description="The best `n` in words, and why it needs confirming.")

    @property
    def settings(self) -> dict[str, Point]:
        """Every setting that was compared, by name and from lax to strict."""
        points = {point.name: point for point in self.points}
        if self.current.name in points:
            return points
        return {self.current.name: self.current, **points}
