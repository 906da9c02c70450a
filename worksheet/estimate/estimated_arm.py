"""What the second stage gives: an arm's figures, with the values on each task that comparisons need."""

from typing import Any, Self

from msgspec import Struct

from worksheet.engine.measure import Measurement
from worksheet.estimate.correction import Correction
from worksheet.estimate.scores import Scores
from worksheet.findings import Finding
from worksheet.pricing.priced import Priced
from worksheet.pricing.tariff import Rates, Tariff
from worksheet.records import replace
from worksheet.schema.result import ArmResult, value_of
from worksheet.stats.arrays import Floats, Ints
from worksheet.stats.passes import Passes
from worksheet.stats.sample import Interval, Sample


class TaskValues(Struct, frozen=True, eq=False):
    """A measured arm on each task, and the estimator of every mean over them."""

    name: str
    measurement: Measurement
    sample: Sample
    passed: Floats  # a passing answer is delivered within the limits
    rate: Interval  # the mean of `passed`
    abstained: Floats  # as the outcome, so none under `delivers: answer`
    losses: Floats | None  # what going without a passing answer costs, if a failure has a cost
    worst_loss: float
    priced: Priced | None
    scores: Scores | None
    passes: Passes  # `passed`, with what unchecked answers leave in doubt
    correction: Correction | None  # if there is an audit, or only a sample was graded
    priced_on_tasks: Priced | None  # without that doubt
    failure_cost: float
    pass_price: float = 0.0  # what a pass adds to the bill, where the passes are in doubt

    @property
    def pass_cost(self) -> float:
        """What a pass in place of a failure adds to the total cost; usually below zero."""
        return self.pass_price - self.failure_cost

    @property
    def unused_passes(self) -> Floats:
        """The pool held a pass and none was returned. Like the oracle, this rests on the grader's word."""
        recorded = self.correction.recorded if self.correction else self.measurement
        return recorded.oracle - recorded.selected

    def passes_on(self, tasks: Ints) -> Passes:
        """The passes on some of the tasks."""
        if self.correction:
            return self.correction.on_tasks(tasks)
        return Passes(self.sample.subset(tasks), self.passed[tasks])


class EstimatedArm(Struct, frozen=True, eq=False):
    """One arm's figures, measured or assumed."""

    name: str
    figures: ArmResult
    tariff: Tariff
    rates: Rates | None  # units per task on each of the tariff's lines
    values: TaskValues | None = None  # if it was measured
    findings: tuple[Finding, ...] = ()
    by_grader: "EstimatedArm | None" = None  # the same without the audit, if there is one
    in_testing: "EstimatedArm | None" = None  # the same at the prices of its `pilot_offer`

    @property
    def delivering(self) -> TaskValues | None:
        """The values, if the arm was measured and can be deployed."""
        return self.values if self.figures.deployable else None

    @property
    def loss(self) -> float:
        """What failures add to the charge for a task, on average."""
        if self.values and self.values.losses is not None:
            return self.values.sample.mean(self.values.losses)
        if self.figures.total_cost is None:
            return 0.0
        return round(value_of(self.figures.total_cost) - (self.figures.charge_per_task or 0), 10)

    def with_figures(self, **added: Any) -> Self:
        """A copy with these fields of `figures` filled in."""
        return replace(self, figures=self.figures.model_copy(update=added))
