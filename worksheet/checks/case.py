"""What a check may look at."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from worksheet.decision.verdict import Judgement
from worksheet.estimate.estimated_arm import EstimatedArm, TaskValues
from worksheet.findings import Finding
from worksheet.schema.sheet import Sheet
from worksheet.schema.source import RunSource


class Case(Struct, frozen=True):
    """A worksheet, its arms' figures, and the verdict if there is one."""

    sheet: Sheet
    arms: list[EstimatedArm]
    judgement: Judgement | None = None

    @property
    def measured(self) -> list[tuple[EstimatedArm, TaskValues]]:
        """The arms that have run data, each with its values on the tasks."""
        return [(arm, arm.values) for arm in self.arms if arm.values]

    @property
    def each_recording(self) -> list[TaskValues]:
        """The first arm on each set of attempts."""
        first = {values.measurement.recording: values for _, values in reversed(self.measured)}
        return list(first.values())

    def source_of(self, name: str) -> RunSource | None:
        """The `runs` keys by which this arm's data was read."""
        stated = self.sheet.stated
        return stated.runs_of(stated.arms[name]) if name in stated.arms else stated.runs

    def about(self, name: str, code: str, cause: str, remedy: str, *keys: str) -> Finding:
        """A finding about an arm, at its line or at that of one of its keys."""
        return self.sheet.finding(code, cause, "arms", name, *keys, remedy=remedy)


Check = Callable[[Case], Iterable[Finding]]
