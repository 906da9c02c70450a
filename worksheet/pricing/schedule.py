"""How many tasks there are in each month of a contract."""

from fractions import Fraction
from functools import cached_property
from typing import Self

from msgspec import Struct

from worksheet.records import replace
from worksheet.schema.worksheet import Workflow

_GROWTH_PRECISION = 10**15  # compounding would otherwise give fractions of hundreds of digits


class Schedule(Struct, frozen=True, dict=True):
    """A volume, and each month's tasks as a multiple of it. Another volume keeps the same shape."""

    volume: Fraction
    shape: tuple[Fraction, ...] = (Fraction(1),)

    @classmethod
    def one_month(cls, tasks: int) -> Self:
        """A term of a single month."""
        return cls(Fraction(tasks))

    @classmethod
    def of(cls, workflow: Workflow) -> Self | None:
        """The worksheet's term, if it gives a volume. The volume of a list is its mean."""
        stated = workflow.tasks_per_month
        if stated is None:
            return None
        if isinstance(stated, list):
            mean = Fraction(sum(stated)) / len(stated)
            return cls(mean, tuple(Fraction(tasks) / mean for tasks in stated))
        factor = 1 + Fraction(str(workflow.growth))
        grown = (round(factor**month * _GROWTH_PRECISION) for month in range(workflow.months or 1))
        return cls(Fraction(stated), tuple(Fraction(each, _GROWTH_PRECISION) for each in grown))

    def at(self, volume: int) -> Self:
        """The same term at another volume."""
        return replace(self, volume=Fraction(volume))

    @property
    def months(self) -> int:
        """The length of the term."""
        return len(self.shape)

    @cached_property
    def monthly_tasks(self) -> list[Fraction]:
        """Each month's tasks."""
        return [self.volume * multiple for multiple in self.shape]

    @cached_property
    def tasks(self) -> Fraction:
        """The tasks of the whole term."""
        return sum(self.monthly_tasks, Fraction(0))
