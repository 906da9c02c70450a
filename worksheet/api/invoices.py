"""An invoice's amount and its place in the contract, as a user gives them."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from msgspec import Struct
from pydantic import TypeAdapter, ValidationError

from worksheet.api.study import Study
from worksheet.display import listing
from worksheet.estimate.invoice import invoice_for
from worksheet.findings import Finding, WorksheetError, finding
from worksheet.pricing.invoice import YearSoFar, counts_by_year
from worksheet.pricing.statement import describe
from worksheet.pricing.tariff import Tariff
from worksheet.schema.recheck import ContractMonth, Invoice
from worksheet.schema.values import CURRENCY_MARK, Count, Units, has_foreign_mark
from worksheet.schema.worksheet import MAX_MONTHS, Worksheet

Number: TypeAlias = float | str | Decimal  # as in a worksheet, so `$1,040` will do


class TypedInvoice(Struct, frozen=True):
    """What the vendor billed, in which month of the contract, and what the year had used and cost before."""

    billed: Number
    month: Number | None = None
    used: Number | Mapping[str, Number] | None = None
    paid: Number | None = None

    def problems(self, stated: Worksheet, arm: str) -> list[Finding]:
        """What is missing or wrong in its place in the arm's contract. That does not depend on the data."""
        offer = stated.offers.get(stated.arms[arm].offer or "")
        try:
            self._year_so_far(Tariff.of(offer), stated.currency_of(offer))
        except WorksheetError as error:
            return list(error.findings)
        return []

    def held_against(self, study: Study, *, graded: bool = True) -> Invoice:
        """The invoice for the study's one arm. Unless it is `graded`, its verdicts stand for nothing."""
        stated = study.sheet.stated
        ((name, arm),) = stated.arms.items()
        offer = stated.offers.get(arm.offer or "")
        tariff = Tariff.of(offer)  # in the vendor's own currency
        currency = stated.currency_of(offer)
        so_far = self._year_so_far(tariff, currency)
        bills_passes = any(line.each == "pass" and not line.internal for line in tariff.lines)
        data = study.found.arms[name]
        if not graded and data.arrangement.column == "passed":
            raise _needed(
                "This arm's rule reads every verdict, and the data has none.", "Grade every answer."
            )
        if bills_passes and (data.recording.graded_sample or not graded):
            raise _needed(
                "The vendor bills each pass, and some answers have no verdict.", "Grade every answer."
            )
        estimated = study.estimate(name)
        if bills_passes:
            estimated = estimated.by_grader or estimated  # an audit gives an estimate, and no count
        values = estimated.values
        assert values
        if unknown := estimated.figures.charge_unknown:
            remedy = f"{unknown} A signed offer cannot be edited, so mend the data or sign a new page."
            raise _needed("The month's bill cannot be worked out.", remedy)
        _refuse_estimates(tariff)
        invoice = invoice_for(values, tariff, so_far, _money("invoice", self.billed, currency), currency)
        invoice.place = _place(so_far, tariff)
        if not graded:
            invoice.not_passing = None
        return invoice

    def _year_so_far(self, tariff: Tariff, currency: str) -> YearSoFar:
        if not (tariff.offer and tariff.offer.needs_months):
            return YearSoFar()
        yearly = {at: describe(line) for at, line in enumerate(tariff.lines) if counts_by_year(line)}
        if self.month is None:
            remedy = "Say which month this is, as in `--month 7`"
            if yearly:
                remedy += f", and the contract year's usage before it: {_used_flags(yearly)}"
            raise _needed("What this contract bills depends on the month of the term.", f"{remedy}.")
        place = YearSoFar(_checked("month", self.month, Count))
        if place.month > MAX_MONTHS:
            cause = f"`month` is {place.month}, and no term is longer than {MAX_MONTHS} months."
            raise WorksheetError(finding("schema", cause, remedy="Count from the contract's first month."))
        if place.starts_a_year:
            return place
        if place.ends_a_year and tariff.yearly_minimum and self.paid is None:
            remedy = "Add `--paid AMOUNT`: the year's earlier invoices, less one-off fees."
            raise _needed("The yearly minimum is settled in this month.", remedy)
        paid = _money("paid", self.paid or 0, currency)
        return YearSoFar(place.month, self._used_by_line(yearly), Fraction(paid))

    def _used_by_line(self, yearly: dict[int, str]) -> dict[int, Fraction]:
        if not yearly:
            return {}
        given: Mapping[str, Number] = {}
        if isinstance(self.used, Mapping):
            given = self.used
        elif self.used is not None and len(yearly) == 1:  # a lone line need not be named
            given = dict.fromkeys(yearly.values(), self.used)
        if sorted(given) != sorted(yearly.values()):
            cause = "This contract counts usage over a year, so the invoice depends on its earlier months."
            remedy = f"Give the contract year's usage before this month: {_used_flags(yearly)}."
            if len(set(yearly.values())) < len(yearly):
                remedy = "Two yearly lines have one name. Give each its own `name`, and sign the page again."
            raise _needed(cause, remedy)
        return {at: Fraction(_checked("used", given[name], Units)) for at, name in yearly.items()}


def _place(so_far: YearSoFar, tariff: Tariff) -> ContractMonth | None:
    if not (tariff.offer and tariff.offer.needs_months):
        return None
    used = {describe(tariff.lines[at]): float(units) for at, units in so_far.used.items()}
    paid = None
    if so_far.ends_a_year and tariff.yearly_minimum:
        paid = float(so_far.paid)
    return ContractMonth(month=so_far.month, used=used, paid=paid)


def _used_flags(yearly: dict[int, str]) -> str:
    if len(yearly) == 1:
        return "`--used UNITS`"
    return listing((f"`--used '{name}=UNITS'`" for name in yearly.values()), len(yearly))


def _refuse_estimates(tariff: Tariff) -> None:
    """An invoice is disputed on counts, never on a share that was carried over."""
    if tariff.quotes_a_batch:
        raise _needed("A batch quote says nothing about a month's bill.", "Leave out `--invoice`.")
    if any(line.billed for line in tariff.lines):
        remedy = "Add the column `resolved`, with the vendor's yes or no for each."
        raise _needed(
            "The vendor bills resolutions, and this data does not say which tasks those are.", remedy
        )


def _money(name: str, typed: Number, currency: str) -> Decimal:
    if has_foreign_mark(typed, currency):
        cause = f"`{name}` is `{typed}`, but the contract is in {currency}."
        raise WorksheetError(finding("exchange-needed", cause, remedy=f"Give the amount in {currency}."))
    # No invoice has a thousandth of a unit, so `1,040` is over a thousand, as it is in a count.
    return Decimal(_checked(name, CURRENCY_MARK.sub("", str(typed).strip()) or typed, Units))


def _checked(name: str, typed: Number, kind: Any) -> Any:
    try:
        return TypeAdapter(kind).validate_python(typed)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or f"{first['msg']}."
        raise WorksheetError(finding("schema", f"`{name}`: {cause}")) from None


def _needed(cause: str, remedy: str) -> WorksheetError:
    return WorksheetError(finding("usage-needed", cause, remedy=remedy))
