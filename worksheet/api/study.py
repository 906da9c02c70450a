"""A worksheet with its run data, taken through the four stages: measure, estimate, decide and present."""

from collections.abc import Iterable
from typing import Any, Self

from msgspec import Struct

from worksheet.api.arm_data import ArmData, FoundArms, find_arms, mismatched_tasks
from worksheet.checks.case import Case, Check
from worksheet.checks.running import run_checks
from worksheet.decision.conclusion import Conclusion
from worksheet.display import stated_percent
from worksheet.engine.limits import ChargeLimit, TaskLimits
from worksheet.engine.measure import Measurement, measure
from worksheet.engine.recording import Recording
from worksheet.estimate.assumed import estimate_assumed
from worksheet.estimate.counting import reads_answers
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.measured import estimate_measured
from worksheet.estimate.mix import mix_problems
from worksheet.estimate.scores import prior_moments
from worksheet.estimate.tariffs import tariff_for
from worksheet.findings import Finding, WorksheetError
from worksheet.jobs import do_each
from worksheet.present.sentences.result import DataAccount, result_of
from worksheet.pricing.tariff import Tariff
from worksheet.records import replace
from worksheet.runs import Table
from worksheet.runs.sources import Reader
from worksheet.schema.result import Holdout, Result
from worksheet.schema.sheet import Sheet
from worksheet.stats.arrays import Floats

_ANY_TERM = {"tasks_per_month": 1, "months": 12, "growth": 0.0}


class Study(Struct, frozen=True):
    """The data is read once and each arrangement measured once, whatever prices are then put on it."""

    sheet: Sheet
    found: FoundArms
    prior: Table | None
    account: DataAccount
    measurements: dict[tuple[ArmData, TaskLimits, bool], Measurement] = {}

    @classmethod
    def read(cls, reader: Reader) -> Self:
        """Read the run data, and keep the held-out tasks if the worksheet sets some aside."""
        study, share = cls.read_whole(reader), reader.sheet.stated.uncertainty.holdout
        if share:
            _, study = study.split(share)
        return study

    @classmethod
    def read_whole(cls, reader: Reader, *, planning: bool = False) -> Self:
        """Read the run data, and keep every task. While `planning`, an arm may have no data yet."""
        stated, found = reader.sheet.stated, find_arms(reader, planning=planning)
        prior = None
        if stated.uncertainty.prior and found.arms:
            prior = reader.table(stated.uncertainty.prior, "uncertainty", "prior")
        tables = list(found.task_list.task_of_row)
        grader = stated.success.grader
        if any(table.model_graded for table in tables):
            grader = "model"
        account = DataAccount(
            data=reader.files,
            left_out=[each for table in tables for each in table.left_out],
            read_as=list(dict.fromkeys(each for table in tables for each in table.read_as)),
            grader=grader,
        )
        return cls(reader.sheet, found, prior, account)

    def split(self, share: float) -> tuple[Self, Self]:
        """The study on the tuning tasks, and on the share of them that is held out."""
        if not self.found.arms:
            return self, self
        self.raise_errors(mismatched_tasks(self.sheet, self.found))
        counted, held_out = self.found.counted, self.found.task_list.held_out(share)
        sizes = Holdout(
            share=share, tasks=(counted & held_out).sum(), tuning_tasks=(counted & ~held_out).sum()
        )
        if not (sizes.tasks and sizes.tuning_tasks):
            cause = f"There are too few tasks, or clusters, to hold out {stated_percent(share)}."
            remedy = "Run more tasks, or set another `uncertainty.holdout`."
            raise WorksheetError(self.sheet.finding("schema", cause, "uncertainty", "holdout", remedy=remedy))
        account = self.account._replace(holdout=sizes)
        tuning, measuring = (
            replace(self, found=self.found.only(part), account=account) for part in (~held_out, held_out)
        )
        return tuning, measuring

    def under(self, sheet: Sheet) -> Self:
        """The same arms and data under a worksheet with other prices, volumes or costs."""
        return replace(self, sheet=sheet)

    def with_values(self, section: str, **values: Any) -> Self:
        """The same arms and data, with other values in one section of the worksheet."""
        return self.under(self.sheet.with_values(section, **values))

    def recording(self, name: str) -> Recording:
        """The attempts of an arm that has run data."""
        return self.found.arms[name].recording

    def estimates(self, *, same_tasks: bool = True) -> list[EstimatedArm]:
        """Every arm's figures. All the errors are raised at once."""
        mismatches = list(mismatched_tasks(self.sheet, self.found)) if same_tasks else []
        arms, errors = do_each(self.estimate, self.sheet.stated.arms, rows=self.found.task_list.rows)
        self.raise_errors([*mismatches, *errors])
        return list(arms.values())

    def raise_errors(self, findings: Iterable[Finding] = ()) -> None:
        """Raise the errors from reading, together with any among these findings."""
        if errors := [found for found in (*self.found.findings, *findings) if found.level == "error"]:
            raise WorksheetError(*errors)

    def result(self, conclusion: Conclusion, checks: Iterable[Check]) -> Result:
        """A conclusion with its sentences, and with what these checks find."""
        case = Case(self.sheet, conclusion.arms, conclusion.judgement)
        result = result_of(conclusion, run_checks(case, checks, self.found.findings), self.account)
        result.what_if = dict(self.sheet.what_if)
        return result

    def limits(self, tariff: Tariff) -> TaskLimits:
        """The worksheet's limits on each task, for an arm at these prices."""
        budget = self.sheet.stated.budget
        if budget.max_charge_per_task is None:
            return TaskLimits(budget.max_seconds)
        return TaskLimits(budget.max_seconds, ChargeLimit(float(budget.max_charge_per_task), tariff))

    def measure(self, data: ArmData, tariff: Tariff) -> Measurement:
        """The outcomes of an arrangement, ready to be priced at this tariff."""
        limits, follow_answers = self.limits(tariff), reads_answers(tariff)
        key = (data, limits, follow_answers)
        if key not in self.measurements:
            self.measurements[key] = measure(
                data.dataset, data.arrangement, limits, follow_answers=follow_answers
            )
        return self.measurements[key]

    def prior_for(self, recording: Recording) -> Floats | None:
        """What earlier runs say of these tasks, for Bayes@N."""
        if self.prior is None:
            return None
        with self.sheet.placing("uncertainty", "prior"):
            return prior_moments(self.prior, recording, self.sheet.stated.success.rubric)

    def estimate(self, name: str) -> EstimatedArm:
        """One arm's figures."""
        arm = self.sheet.stated.arms[name]
        estimated = self._estimate_at(name, arm.offer)
        if not arm.pilot_offer:
            return estimated
        # Only the units per task are wanted, and any term that every offer can be priced on gives them.
        testing = self.with_values("workflow", **_ANY_TERM).with_values("uncertainty", tasks=1)
        return replace(estimated, in_testing=testing._estimate_at(name, arm.pilot_offer))

    def _estimate_at(self, name: str, offer: str | None) -> EstimatedArm:
        sheet, arm = self.sheet, self.sheet.stated.arms[name]
        tariff = tariff_for(sheet, offer)
        if name not in self.found.arms:
            with sheet.placing("arms", name, "assume", "usage"):
                return estimate_assumed(name, arm, tariff, sheet.stated)
        with sheet.placing("arms", name, "selector"):
            measurement = self.measure(self.found.arms[name], tariff)
        return self.estimate_from(name, measurement, tariff)

    def estimate_from(
        self, name: str, measurement: Measurement, tariff: Tariff, no_price: str | None = None
    ) -> EstimatedArm:
        """The figures of a measurement. `no_price` says why the tariff does not hold for it, if it does not."""
        sheet = self.sheet
        if problems := mix_problems(measurement.recording, sheet.stated.workflow.mix):
            raise WorksheetError(*(sheet.placed(found, "workflow", "mix") for found in problems))
        prior, tables = self.prior_for(measurement.recording), list(self.found.task_list.task_of_row)
        return estimate_measured(
            name, measurement, tariff, sheet.stated, prior=prior, others=tables, no_price=no_price
        )
