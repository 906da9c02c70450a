"""What `compare`, `plan`, `sweep`, `search` and `recheck` return."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from pydantic import PrivateAttr

from worksheet.results.evaluation import Evaluation, Summarised, figures_table, input_paths
from worksheet.schema.recheck import Recheck
from worksheet.schema.result import DataFile, Figures
from worksheet.schema.search import Search
from worksheet.schema.sheet import Sheet
from worksheet.schema.views import Plan, Ranking, Sweep

if TYPE_CHECKING:
    import pandas as pd


class RankedOffers(Evaluation, Ranking):
    """What `compare` returns."""


class EvaluationPlan(Evaluation, Plan):
    """What `plan` returns."""


class _WithInputs(Figures):
    """A result that knows the files that it came from, so that no output is written over one."""

    _sheet: Sheet = PrivateAttr()
    _inputs: list[Path] = PrivateAttr()

    @classmethod
    def of(cls, result: Figures, sheet: Sheet, data: list[DataFile], others: Iterable[Path] = ()) -> Self:
        """Tie a result to its worksheet, its run data and any other files that were read."""
        made = cast(Self, cls.model_construct(**dict(result)))
        made._sheet, made._inputs = sheet, [*others, *input_paths(sheet, data)]
        return made

    @property
    def sheet(self) -> Sheet:
        """The worksheet that it came from."""
        return self._sheet

    @property
    def inputs(self) -> list[Path]:
        """Every file that it was computed from."""
        return self._inputs


class SweptArm(Summarised, _WithInputs, Sweep):
    """What `sweep` returns."""

    def table(self) -> "pd.DataFrame":
        """One row for each `n` or threshold, with the columns of an evaluation's table."""
        return figures_table(self.over, {getattr(point, self.over): point for point in self.points})


class SearchResult(Summarised, _WithInputs, Search):
    """What `search` returns."""


class RecheckedArm(_WithInputs, Recheck):
    """What `recheck` returns. Its `sheet` is the signed arm's worksheet, on the later data."""
