"""What `recheck` gives: later run data held against a signed page."""

import datetime
from typing import Literal

from pydantic import Field

from worksheet.findings import Finding
from worksheet.schema.result import ArmResult, BillItem, DataFile, Estimate, Figures, LeftOut, ReadAs
from worksheet.schema.worksheet import FORMAT_VERSION

RecheckStatus = Literal["holds", "unclear", "worse"]


class FigureChange(Figures):
    """One figure as it was signed, and now."""

    signed: Estimate = Field(description="The figure on the signed page.")
    now: Estimate | None = Field(description="The figure on the later data, if it is established.")
    change: Estimate | None = Field(
        description="For the rate, the difference. For the charge, the share by which it rose: 0.5 is 50% dearer."
    )
    tolerance: float = Field(description="How much worse it may be and still hold.")
    status: RecheckStatus = Field(description="Whether it holds.")
    missed_limit: bool = Field(False, description="The worksheet's limit on it is now missed.")
    more_tasks: int | None = Field(
        None, description="If unclear: about how many more graded tasks would tell; null if none would."
    )


class FigureChanges(Figures):
    """Success and charge, each judged on its own."""

    delivered: FigureChange = Field(description="The delivered rate.")
    charge_per_pass: FigureChange | None = Field(description="The charge per pass, if one was signed.")


class SegmentChange(Figures):
    """One type of task, as signed and now."""

    name: str = Field(description="The segment.")
    tasks: int = Field(description="Its tasks in the later data.")
    signed: Estimate = Field(description="Its delivered rate on the signed page.")
    now: Estimate = Field(description="Its delivered rate on the later data.")
    change: Estimate = Field(description="The difference.")
    signed_charge_per_pass: Estimate | None = Field(description="Its charge per pass on the signed page.")
    charge_per_pass: Estimate | None = Field(description="Its charge per pass on the later data.")


class TaskChange(Figures):
    """One task that is in both runs."""

    task: str = Field(description="Its id, or a digest if that is a prompt.")
    signed: float = Field(description="Its chance of a delivered pass in the signed run.")
    now: float = Field(description="The same in the later run.")
    extra_charge: float | None = Field(description="How much more it costs now.")


class UnbilledOutcome(Figures):
    """An outcome for which the contract charges nothing."""

    column: str = Field(description="The column that the price reads.")
    value: str = Field(description="What it says on these attempts.")
    attempts: int = Field(description="How many there are.")


class ContractMonth(Figures):
    """Where an invoice stands in a contract whose bills depend on that, as the user gave it."""

    month: int = Field(description="The month of the contract, counted from 1.")
    used: dict[str, float] = Field(
        description="By yearly line, the units of the contract year's earlier months."
    )
    paid: float | None = Field(description="The year's earlier invoices, if a yearly minimum is settled now.")


class Invoice(Figures):
    """A vendor's bill for one month, held against the contract."""

    currency: str = Field(description="The offer's currency, which every sum here is in.")
    tasks: int = Field(description="The month's tasks.")
    attempts: int = Field(description="The attempts at them, all of which count.")
    grading_calls: int = Field(description="The calls that were grading, which `expected` leaves out.")
    place: ContractMonth | None = Field(None, description="Its place in the contract, where that matters.")
    expected: float = Field(description="What the contract gives for this data.")
    billed: float = Field(description="What the vendor billed.")
    difference: float = Field(description="`billed` less `expected`.")
    overbilled: bool = Field(description="The bill is more than 1% above the contract.")
    lines: list[BillItem] = Field(description="`expected`, itemised.")
    unbilled: list[UnbilledOutcome] = Field(description="Under a price per outcome, the commonest free ones.")
    not_passing: float | None = Field(
        description="The part of `expected` for answers that did not pass, if any were graded."
    )


class SignedPage(Figures):
    """The page that the later data is held against."""

    name: str = Field(description="Its file's name.")
    sha256: str = Field(description="Its hash.")
    date: datetime.date | None = Field(description="Its `decision.date`.")
    draft: bool = Field(description="It had a blocker, and so no signature lines.")


class Recheck(Figures):
    """What `recheck --json` prints."""

    version: int = Field(FORMAT_VERSION, description="The version of this format.")
    currency: str = Field(description="The currency of every sum but the invoice's.")
    confidence: float = Field(description="The level of the intervals of `signed` and `now`.")
    change_confidence: float = Field(description="The level of the two changes' intervals.")
    findings: list[Finding] = Field(description="Problems with the later data, gravest first.")
    status: RecheckStatus = Field(description="The worst status of the changes.")
    page: SignedPage = Field(description="The signed page.")
    arm: str = Field(description="The arm that was signed.")
    paired: bool = Field(False, description="The two runs were compared task by task.")
    by_grader: bool = Field(False, description="Only one run was audited, so both are on the grader's word.")
    graded_tasks: int = Field(
        description="The later tasks that have a verdict. With none, only the invoice is checked."
    )
    changes: FigureChanges = Field(description="Success and charge, as signed and now.")
    signed: ArmResult = Field(description="All of the arm's figures as signed.")
    now: ArmResult = Field(
        description="All of its figures on the later data, at the signed prices and volume."
    )
    segments: list[SegmentChange] = Field(
        [], description="The segments of both runs, most passes lost first."
    )
    tasks: list[TaskChange] = Field(
        [], description="If paired: the tasks that lost most, then those that cost more."
    )
    tasks_lost: int | None = Field(None, description="If paired: how many tasks pass less often.")
    tasks_gained: int | None = Field(None, description="If paired: how many tasks pass more often.")
    invoice: Invoice | None = Field(description="The invoice, if one was given.")
    data: list[DataFile] = Field(description="The later run data that was read.")
    left_out: list[LeftOut] = Field(description="Later run data that is no part of the figures.")
    read_as: list[ReadAs] = Field(description="How the later run data was read.")

    @property
    def fails(self) -> bool:
        """Something is worse, or the invoice is too high. With no invoice, data in doubt fails too."""
        if self.status == "worse":
            return True
        return self.invoice.overbilled if self.invoice else self.is_in_doubt

    @property
    def is_in_doubt(self) -> bool:
        """The later data has a fault that would stop a page from being signed."""
        return any(found.level == "blocker" for found in self.findings)
