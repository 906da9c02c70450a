"""A vendor's invoice against the contract: the answer, its chart and its lines."""

from collections.abc import Iterator

from worksheet import display
from worksheet.present.content import Bar, BarChart, Entry, KeyFigure, Note, PageTable, Tone, TopBlock
from worksheet.present.figures.bills import Bill
from worksheet.present.nouns import Noun
from worksheet.present.phrases import named
from worksheet.present.rounding import rough_money
from worksheet.schema.recheck import Invoice
from worksheet.schema.result import LeftOut


def invoice_block(invoice: Invoice, noun: Noun, left_out: list[LeftOut]) -> TopBlock:
    """What was due, what was billed, and any rows that the sum does not count."""
    figures = [
        KeyFigure("By the contract", _exact(invoice.expected, invoice), "at the signed prices"),
        KeyFigure("Billed", _exact(invoice.billed, invoice), "as on the invoice"),
        KeyFigure("Difference", _exact(invoice.difference, invoice), "up to 1% is allowed"),
    ]
    notes = []
    if rows := sum(part.rows or 0 for part in left_out):
        said = f"{display.plural(rows, 'row')}, named below. If the vendor did that work, more is due."
        notes.append(Note(said, "Not counted:"))
    if invoice.overbilled and invoice.grading_calls:
        calls = display.plural(invoice.grading_calls, "grading call")
        said = f"the contract’s sum leaves out {calls}. If this invoice covers grading too, take that off it."
        notes.append(Note(said, "Check first:"))
    tone: Tone = "bad" if invoice.overbilled else "good"
    return TopBlock(tone, _headline(invoice), _lede(invoice, noun), figures, notes)


def invoice_bars(invoice: Invoice) -> BarChart | None:
    """The two sums, with the part of the contract's that paid for failures."""
    if not (invoice.expected or invoice.billed):
        return None
    due, parts = [invoice.expected], []
    if invoice.not_passing:
        due = [invoice.expected - invoice.not_passing, invoice.not_passing]
        parts = ["the bill", "its part for answers that did not pass"]
    bars = [
        Bar("By the contract", _exact(invoice.expected, invoice), due),
        Bar("Billed", _exact(invoice.billed, invoice), [invoice.billed], chosen=True),
    ]
    return BarChart("The month’s bill", bars, parts)


def invoice_table(invoice: Invoice) -> PageTable:
    """The contract's sum, line by line."""
    corner = Entry("The month, by the contract")
    bill = Bill(invoice.lines, invoice.expected, invoice.currency, invoice.currency)
    return bill.table(corner, charged="Chargeable")  # here, "Billed" is what the vendor asked for


def invoice_basis(invoice: Invoice, noun: Noun, signed_months: int | None) -> Iterator[str]:
    """What the contract's sum rests on besides the prices, which is where a vendor will dispute it."""
    if place := invoice.place:
        said = [f"This is taken for month {place.month} of the contract."]
        if signed_months and place.month > signed_months:
            said.append(f"The signed term ended with month {signed_months}.")
        if used := [f"{display.count(units)} for {named(line)}" for line, units in place.used.items()]:
            said.append(f"The contract year’s earlier use is given as {display.listing(used, len(used))}.")
        if place.paid is not None:
            said.append(f"The year’s earlier invoices are given as {_exact(place.paid, invoice)}.")
        yield " ".join(said)
    if invoice.unbilled:
        outcomes = [f"“{display.clipped(each.value, 40)}” ({each.attempts:,})" for each in invoice.unbilled]
        column = display.clipped(invoice.unbilled[0].column, 40)
        yield f"No price per outcome applies where “{column}” is {display.listing(outcomes, len(outcomes), 'or')}."
    if invoice.attempts > invoice.tasks:
        yield f"The {noun.count(invoice.tasks)} had {invoice.attempts:,} attempts, and all of them are counted."


def _headline(invoice: Invoice) -> str:
    gap = _exact(abs(invoice.difference), invoice)
    if invoice.overbilled:
        return f"Dispute this invoice: it is {gap} above the contract."
    if display.cents(invoice.difference) < 0:
        return f"The invoice is {gap} below the contract."
    if display.cents(invoice.difference) > 0:
        return "The invoice is within 1% of the contract."
    return "The invoice agrees with the contract."


def _lede(invoice: Invoice, noun: Noun) -> str:
    size = f"The month had {noun.count(invoice.tasks)}."
    if not invoice.not_passing:
        return size
    amount = rough_money(invoice.not_passing, invoice.currency).removesuffix(".00")
    return f"{size} About {amount} of the contract’s sum pays for answers that did not pass."


def _exact(amount: float, invoice: Invoice) -> str:
    return display.exact_money(display.cents(amount), invoice.currency)
