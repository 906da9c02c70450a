"""What `evaluate` returns, and what the other results share with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from pydantic import PrivateAttr

from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.task_rows import TaskRows, task_rows
from worksheet.evidence.lock import lock_path, lock_status, plan_changed
from worksheet.findings import gravest_first
from worksheet.schema.result import ArmResult, DataFile, Estimate, Result
from worksheet.schema.sheet import Sheet
from worksheet.schema.what_if import Amount, what_if

if TYPE_CHECKING:
    import pandas as pd

    from worksheet.schema.search import Search
    from worksheet.schema.views import Sweep

_ESTIMATES = ("delivered", "charge_per_pass", "total_cost", "pass_at_1", "oracle")
_AMOUNTS = ("charge", "charge_per_task", "monthly_bill")

# The same job on the same measurements, under another worksheet, and whether to keep it brief.
Repricing = Callable[[Sheet, bool], Any]


@dataclass(frozen=True)
class _Origin:
    """What a result came from. It plays no part when results are compared."""

    sheet: Sheet = field(compare=False)
    arms: list[EstimatedArm] = field(compare=False)
    under: Repricing | None = field(compare=False)


class Summarised:
    """A result prints as its summary. `model_dump` gives every field."""

    def __repr__(self) -> str:
        from worksheet.present.summary import summary

        return summary(cast("Result | Sweep | Search", self))

    def __str__(self) -> str:
        return repr(self)


class Evaluation(Summarised, Result):
    """A result that remembers its worksheet, gives its per-task rows, and shows itself in a notebook."""

    _origin: _Origin = PrivateAttr()

    @classmethod
    def of(
        cls, result: Result, sheet: Sheet, arms: list[EstimatedArm], under: Repricing | None = None
    ) -> Self:
        """Tie a result to its worksheet and its arms, and hold it against any lock."""
        made = cast(Self, cls.model_construct(**dict(result)))
        made._origin = _Origin(sheet, arms, under)
        return made.held_against_lock()

    def held_against_lock(self, most_records: int | None = None) -> Self:
        """Note what has changed since the plan was locked, counting only the lock's first `most_records`."""
        self.lock = lock_status(self.sheet.as_written(), most_records)
        others = [found for found in self.findings if found.code != "plan-changed"]
        self.findings = gravest_first([*others, *plan_changed(self.sheet, self.lock)])
        return self

    @property
    def sheet(self) -> Sheet:
        """The worksheet that it came from."""
        return self._origin.sheet

    @property
    def inputs(self) -> list[Path]:
        """Every file that it was computed from."""
        return input_paths(self.sheet, self.data)

    @property
    def can_be_repriced(self) -> bool:
        """Whether `at` applies: it does to a result of `evaluate` or `compare`."""
        return self._origin.under is not None

    def at(
        self, *, volume: int | None = None, failure_cost: Amount | None = None, brief: bool = False
    ) -> Self:
        """The same measurements at another volume or failure cost, as a draft. Nothing is read again.

        `brief` is for a grid of many: it leaves out the checks, `to_tie` and the ranges over volume.
        """
        if self._origin.under is None:
            raise TypeError("Only a result of `evaluate` or `compare` can be repriced.")
        return cast(Self, self._origin.under(what_if(self.sheet, volume, failure_cost), brief))

    def task_rows(self) -> TaskRows:
        """The per-task rows behind every figure, as an Arrow table."""
        return task_rows(self._origin.arms)

    def tasks(self) -> "pd.DataFrame":
        """The per-task rows behind every figure."""
        frame: pd.DataFrame = self.task_rows().to_pandas()
        return frame

    def table(self) -> "pd.DataFrame":
        """One row for each arm, with a column for each figure and for each end of its interval."""
        return figures_table("arm", self.arms)

    def _repr_html_(self) -> str:
        from worksheet.pages.writing import notebook_html

        return notebook_html(self.sheet, self)


def figures_table(index: str, arms: Mapping[Any, ArmResult]) -> "pd.DataFrame":
    """The columns are the same for every result, and what is unknown is NaN."""
    import pandas as pd

    facts, figures = [], []
    for arm in arms.values():
        facts.append({"n": arm.n, "tasks": arm.tasks, "basis": arm.basis, "deployable": arm.deployable})
        row: dict[str, float | None] = {}
        for name in _ESTIMATES:
            estimate = getattr(arm, name) or Estimate(value=None)
            row |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        row |= {name: getattr(arm, name) for name in _AMOUNTS}
        figures.append(
            row | {"seconds_p50": arm.seconds.p50, "seconds_p95": arm.seconds.p95, "rank": arm.rank}
        )
    table = pd.DataFrame(facts).join(pd.DataFrame(figures, dtype=float))
    return table.set_axis(pd.Index(list(arms), name=index)).drop(columns=index, errors="ignore")


def input_paths(sheet: Sheet, data: list[DataFile]) -> list[Path]:
    """The worksheet, its lock and its run data."""
    return [*filter(None, (sheet.path, lock_path(sheet))), *(sheet.folder / file.name for file in data)]
