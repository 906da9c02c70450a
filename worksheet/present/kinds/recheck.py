"""The recheck page: what was signed against what later data shows, and an invoice against the contract."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from worksheet import display
from worksheet.present.content import (
    Bar,
    BarChart,
    Entry,
    KeyFigure,
    Note,
    Page,
    PageTable,
    TableRow,
    Tone,
    TopBlock,
    joined,
    topic,
)
from worksheet.present.figures.bars import failures_at, range_key, whisker_of
from worksheet.present.figures.costs import scaled
from worksheet.present.figures.entries import NOT_APPLICABLE, gain_entry, money_entry, rate_entry
from worksheet.present.figures.invoice import invoice_bars, invoice_basis, invoice_block, invoice_table
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, delivered_label
from worksheet.present.notes.alerts import finding_topics
from worksheet.present.notes.basis import left_out_note
from worksheet.present.nouns import Noun, task_noun
from worksheet.present.phrases import named
from worksheet.present.rounding import rough_money, significant
from worksheet.pricing.schedule import Schedule
from worksheet.records import replace
from worksheet.schema.recheck import FigureChange, Invoice, Recheck, RecheckStatus, TaskChange
from worksheet.schema.result import ArmResult, Estimate, value_of
from worksheet.schema.worksheet import Worksheet

_TONES: dict[RecheckStatus, Tone] = {"holds": "good", "unclear": "caution", "worse": "bad"}
_MOST_SEGMENTS = 5
_MOST_TASKS = 5
_SHOWN_TASKS = 1000  # where the worksheet gives no volume
_IN_DOUBT = Note("the later data has a fault, named below, so nothing is shown to hold.", "In doubt:")


class _Workload(Struct, frozen=True):
    """An option's costs over one span of work: a month at the signed volume, or else 1,000 tasks."""

    stated: Worksheet

    @property
    def tasks(self) -> float:
        schedule = Schedule.of(self.stated.workflow)
        if schedule is None:
            return _SHOWN_TASKS
        return float(schedule.tasks / schedule.months)

    @property
    def words(self) -> str:
        if self.stated.workflow.tasks_per_month:
            return "a month"
        return f"per {task_noun(self.stated).count(_SHOWN_TASKS)}"

    def bill(self, option: ArmResult) -> float | None:
        if option.charge_per_task is None:
            return None
        return option.charge_per_task * self.tasks

    def all_in(self, option: ArmResult) -> Estimate:
        return scaled(option.total_cost or Estimate(value=None), self.tasks)

    def text(self, amount: float | None) -> str:
        if amount is None:
            return display.UNKNOWN
        return rough_money(amount, self.stated.budget.currency)


def recheck_page(stated: Worksheet, recheck: Recheck) -> Page:
    """The whole page."""
    noun = task_noun(stated)
    invoice = recheck.invoice
    if invoice:
        top, bars = _invoice_first(stated, recheck, invoice), invoice_bars(invoice)
        tables = [invoice_table(invoice)]
    else:
        top, bars = _top_block(stated, recheck), _bars(stated, recheck)
        tables = []
    if recheck.graded_tasks:
        tables += [_figures_table(stated, recheck), *_segments_table(stated, recheck)]
    return Page(
        kicker=joined(
            "Recheck", noun.count(recheck.now.tasks), display.clipped(stated.title or "", 90), by=" · "
        ),
        title=f"Is {display.clipped(recheck.arm, 60)} still what we signed for?",
        top=top,
        alerts=finding_topics(recheck.findings),
        bars=bars,
        tables=tables,
        topics=[
            *topic(f"{noun.heading} that changed most", _changed_tasks(recheck, noun)),
            *topic("What this rests on", _basis(stated, recheck)),
        ],
        footer=_footer(recheck),
    )


def _top_block(stated: Worksheet, recheck: Recheck) -> TopBlock:
    figures, notes = _key_figures(stated, recheck), list(_open_questions(stated, recheck))
    return TopBlock(_TONES[recheck.status], _headline(recheck), _lede(stated, recheck), figures, notes)


def _invoice_first(stated: Worksheet, recheck: Recheck, invoice: Invoice) -> TopBlock:
    """The invoice leads, and the signed figures follow as notes."""
    uncounted = [part for part in recheck.left_out if part.why != "holdout"]
    block = invoice_block(invoice, task_noun(stated), uncounted)
    notes = list(block.notes)
    if recheck.graded_tasks:
        notes.append(Note(_lede(stated, recheck), _headline(recheck)))
        notes += [*_all_in_note(stated, recheck), *_open_questions(stated, recheck)]
    else:
        unknown = "the data has no verdicts, so success and the charge per pass are unknown."
        notes.append(Note(unknown, "Not checked:"))
        if recheck.is_in_doubt:
            notes.append(_IN_DOUBT)
    tone = block.tone
    if recheck.fails:
        tone = "bad"
    elif recheck.is_in_doubt:
        tone = "caution"
    return replace(block, tone=tone, notes=notes)


def _has_all_in(recheck: Recheck) -> bool:
    return bool(recheck.signed.total_cost and recheck.now.total_cost)


def _all_in_note(stated: Worksheet, recheck: Recheck) -> Iterator[Note]:
    """The invoice takes the large figures, so this gives the cost with its failures."""
    if not _has_all_in(recheck):
        return
    work = _Workload(stated)
    signed, now = (value_of(work.all_in(each)) for each in (recheck.signed, recheck.now))
    said = f"{work.text(now)} {work.words}, against {work.text(signed)} as signed."
    if _printed_rise(signed, now) and _could_be_chance(recheck):
        said += " The difference could be chance."
    fixed = "volume and prices" if stated.workflow.tasks_per_month else "prices"
    yield Note(f"{said} Both are at the signed {fixed}, and count {failures_at(stated)}.", f"{ALL_IN_COST}:")


def _headline(recheck: Recheck) -> str:
    option, changes = named(recheck.arm), recheck.changes
    if recheck.status == "holds":
        return f"What was signed for {option} still holds."
    if recheck.status == "unclear":
        return f"This data cannot tell whether {option} still performs as signed."
    faults = []
    if changes.delivered.status == "worse":
        faults.append("passes less often")
    if changes.charge_per_pass and changes.charge_per_pass.status == "worse":
        faults.append("costs more per pass")
    return f"Worse than signed: {option} {' and '.join(faults)}."


def _lede(stated: Worksheet, recheck: Recheck) -> str:
    delivered, charge, currency = recheck.changes.delivered, recheck.changes.charge_per_pass, recheck.currency
    now, signed = rate_entry(delivered.now).text, rate_entry(delivered.signed).text
    said = f"It passes {now} of {task_noun(stated).many}, against {signed} as signed."
    if charge and charge.now and charge.now.value is not None:
        now, signed = money_entry(charge.now, currency).text, money_entry(charge.signed, currency).text
        said += f" A pass costs {now}, against {signed}."
    if recheck.by_grader and recheck.signed.audit:
        said += " These are on the grader’s word; the signed page printed corrected figures."
    return said


def _key_figures(stated: Worksheet, recheck: Recheck) -> list[KeyFigure]:
    """All in where both runs have that, else the bill, else the rate."""
    work, both = _Workload(stated), (recheck.signed, recheck.now)
    what = f"bill {work.words}"
    signed, now = (work.bill(option) for option in both)
    if _has_all_in(recheck):
        what = f"{ALL_IN_COST.lower()} {work.words}"
        signed, now = (work.all_in(option).value for option in both)
    if signed is None or now is None:
        rate = recheck.changes.delivered
        return [
            KeyFigure("As signed", rate_entry(rate.signed).text, "pass"),
            KeyFigure("Now", rate_entry(rate.now).text, "pass"),
            KeyFigure("Change", gain_entry(rate.change).text, "points"),
        ]
    passes = [f"for {_passes(option, work)}" for option in both]
    return [
        KeyFigure("As signed", work.text(signed), f"{what}, {passes[0]}"),
        KeyFigure("Now", work.text(now), f"{what}, {passes[1]}"),
        _difference(work, signed, now, by_chance=_could_be_chance(recheck)),
    ]


def _passes(option: ArmResult, work: _Workload) -> str:
    return display.plural(significant(round(value_of(option.delivered) * work.tasks), 3), "pass", "passes")


def _could_be_chance(recheck: Recheck) -> bool:
    """Neither change's range lies wholly to one side of zero."""
    changes = (recheck.changes.delivered, recheck.changes.charge_per_pass)
    ranges = [each.change for each in changes if each and each.change]
    return all((moved.low or 0) <= 0 <= (moved.high or 0) for moved in ranges)


def _printed_rise(signed: float, now: float) -> float:
    """Of the two sums as they are printed, so that a reader's own subtraction agrees."""
    return significant(now, 3) - significant(signed, 3)


def _difference(work: _Workload, signed: float, now: float, *, by_chance: bool) -> KeyFigure:
    extra = _printed_rise(signed, now)
    aside = f"{work.words}, at the signed prices"
    if not extra:
        return KeyFigure("Change", "none", aside)
    if by_chance:
        aside = f"{work.words}, which could be chance"
    label = "Dearer by" if extra > 0 else "Cheaper by"
    return KeyFigure(label, work.text(abs(extra)), aside)


def _open_questions(stated: Worksheet, recheck: Recheck) -> Iterator[Note]:
    delivered, charge, budget = recheck.changes.delivered, recheck.changes.charge_per_pass, stated.budget
    if delivered.missed_limit:
        floor = display.stated_percent(budget.min_success or 0)
        yield Note(f"at least {floor} had to pass, and now fewer do.", "Limit missed:")
    if charge and charge.missed_limit:
        most = display.stated_money(budget.max_charge_per_pass or 0, recheck.currency)
        yield Note(f"a pass had to cost at most {most}, and now costs more.", "Limit missed:")
    if recheck.is_in_doubt:
        yield _IN_DOUBT
        return
    if delivered.status == "unclear" and delivered.change:
        fall = display.points(-(delivered.change.low or 0), 0)
        remedy = _what_would_tell(stated, recheck, delivered)
        yield Note(f"it may have fallen by up to {_with_unit(fall)}. {remedy}", "Success:")
    if charge and charge.status == "unclear":
        if not charge.change:
            yield Note(display.quoted(recheck.now.charge_unknown or display.UNKNOWN), "No charge:")
            return
        doubt = "it may have risen"
        if charge.change.high is not None:
            doubt += f" by up to {display.percent(charge.change.high, 0)}"
        yield Note(f"{doubt}. {_what_would_tell(stated, recheck, charge)}", f"{CHARGE_PER_PASS}:")


def _what_would_tell(stated: Worksheet, recheck: Recheck, change: FigureChange) -> str:
    noun = task_noun(stated)
    if change.more_tasks is None:
        if recheck.paired:
            return f"The change is so near its tolerance that no number of {noun.many} would tell."
        return f"To tell, run again the same {noun.many} that the signed page rests on."
    more = f"About {change.more_tasks:,} more graded {noun.many}"
    if recheck.paired:
        more += ", in both runs,"
    return f"{more} would tell."


def _bars(stated: Worksheet, recheck: Recheck) -> BarChart | None:
    work, runs = _Workload(stated), {"As signed": recheck.signed, "Now": recheck.now}
    bars = []
    if _has_all_in(recheck):
        for label, option in runs.items():
            bill, all_in = work.bill(option) or 0, work.all_in(option)
            parts = [bill, value_of(all_in) - bill]
            bars.append(Bar(label, work.text(value_of(all_in)), parts, whisker_of(all_in), label == "Now"))
        return BarChart(
            f"{ALL_IN_COST} {work.words}", bars, ["the bill", failures_at(stated)], range_key(stated, bars)
        )
    if not all(value_of(option.charge_per_pass) for option in runs.values()):
        return None
    for label, option in runs.items():
        charge = option.charge_per_pass or Estimate(value=None)
        text = money_entry(charge, recheck.currency).text
        bars.append(Bar(label, text, [value_of(charge)], whisker_of(charge), label == "Now"))
    return BarChart(CHARGE_PER_PASS, bars, whisker=range_key(stated, bars))


def _figures_table(stated: Worksheet, recheck: Recheck) -> PageTable:
    delivered, charge, currency = recheck.changes.delivered, recheck.changes.charge_per_pass, recheck.currency
    gain = gain_entry(delivered.change)
    in_points = Entry(_with_unit(gain.text), gain.aside)
    allowed = "−" + _with_unit(display.points(delivered.tolerance, 1).removesuffix(".0"))
    rows = [_change_row(delivered_label(stated), delivered, rate_entry, in_points, allowed)]
    if charge:
        allowed = f"+{display.stated_percent(charge.tolerance)}"
        in_money = partial(money_entry, currency=currency)
        rows.append(_change_row(CHARGE_PER_PASS, charge, in_money, _rise_entry(charge.change), allowed))
    if recheck.invoice:
        rows += _all_in_row(stated, recheck)
    of_figures = display.stated_percent(recheck.confidence)
    of_changes = display.stated_percent(round(recheck.change_confidence, 9))
    caption = f"Small figures are ranges: {of_figures} for each figure, and {of_changes} for each change."
    return PageTable([Entry(), *map(Entry, ("As signed", "Now", "Change", "Allowed"))], rows, caption)


def _all_in_row(stated: Worksheet, recheck: Recheck) -> list[TableRow]:
    """Without an invoice, the large figures and the chart give this."""
    if not _has_all_in(recheck):
        return []
    work = _Workload(stated)
    signed, now = work.all_in(recheck.signed), work.all_in(recheck.now)
    entries = [
        Entry(work.text(cost.value), money_entry(cost, recheck.currency).aside) for cost in (signed, now)
    ]
    extra, change = _printed_rise(value_of(signed), value_of(now)), "none"
    if extra:
        change = ("+" if extra > 0 else "−") + work.text(abs(extra))
    return [
        TableRow([Entry(f"{ALL_IN_COST} {work.words}"), *entries, Entry(change), NOT_APPLICABLE], key=True)
    ]


def _change_row(
    label: str, change: FigureChange, entry: Callable[[Estimate | None], Entry], moved: Entry, allowed: str
) -> TableRow:
    marked = replace(moved, mark=change.status, tone=_TONES[change.status])
    return TableRow([Entry(label), entry(change.signed), entry(change.now), marked, Entry(allowed)], key=True)


def _rise_entry(rise: Estimate | None) -> Entry:
    if rise is None or rise.value is None:
        return NOT_APPLICABLE
    in_points = gain_entry(rise)
    return Entry(f"{in_points.text}%", in_points.aside)


def _segments_table(stated: Worksheet, recheck: Recheck) -> list[PageTable]:
    if len(recheck.segments) < 2:
        return []
    noun, rows = task_noun(stated), []
    for position, segment in enumerate(recheck.segments[:_MOST_SEGMENTS]):
        entries = [
            Entry(display.clipped(segment.name, 40)),
            Entry(f"{segment.tasks:,}"),
            Entry(rate_entry(segment.signed).text),
            Entry(rate_entry(segment.now).text),
            gain_entry(segment.change),
        ]
        if recheck.changes.charge_per_pass:
            charges = (segment.signed_charge_per_pass, segment.charge_per_pass)
            entries += [Entry(money_entry(charge, recheck.currency).text) for charge in charges]
        rows.append(TableRow(entries, optional=position > 1))
    head = [f"Type of {noun.one}", noun.heading, "Passed as signed", "Now", "Change, points"]
    if recheck.changes.charge_per_pass:
        head += ["Per pass as signed", "Now"]
    caption = "The types that lost the most passes come first."
    if len(recheck.segments) > _MOST_SEGMENTS:
        caption += f" The JSON result has all {len(recheck.segments)}."
    return [PageTable([Entry(label) for label in head], rows, caption)]


def _changed_tasks(recheck: Recheck, noun: Noun) -> Iterator[Note]:
    if not recheck.tasks:
        return
    lost = [task for task in recheck.tasks if task.now < task.signed]
    dearer = [task for task in recheck.tasks if task.now >= task.signed]
    if lost:
        yield Note(f"{', '.join(map(_loss, lost[:_MOST_TASKS]))}.", "Passing less:")
    if dearer:
        said = (
            f"{_task_name(task)} (+{display.money(task.extra_charge or 0, recheck.currency)})"
            for task in dearer[:_MOST_TASKS]
        )
        yield Note(f"{', '.join(said)}.", "Costing more:", optional=True)
    if recheck.tasks_lost:
        better = f"{recheck.tasks_gained:,}" if recheck.tasks_gained else "none"
        yield Note(f"{noun.count(recheck.tasks_lost)} got worse, and {better} got better.", "In all:")


def _loss(task: TaskChange) -> str:
    if (task.signed, task.now) == (1, 0):
        return _task_name(task)
    return f"{_task_name(task)} ({display.percent(task.signed, 0)} to {display.percent(task.now, 0)})"


def _task_name(task: TaskChange) -> str:
    return display.clipped(task.task, 40)


def _basis(stated: Worksheet, recheck: Recheck) -> Iterator[Note | str | None]:
    if recheck.invoice:
        yield from invoice_basis(recheck.invoice, task_noun(stated), _signed_months(stated))
    if recheck.graded_tasks:
        yield from _how_compared(stated, recheck)
    if recheck.page.draft:
        yield "The earlier page was a draft, with no signature lines."
    yield left_out_note(recheck.left_out, recheck.currency)
    yield from (Note(display.quoted(each.text), optional=each.key == "columns") for each in recheck.read_as)


def _signed_months(stated: Worksheet) -> int | None:
    schedule = Schedule.of(stated.workflow)
    return schedule.months if schedule else None


def _how_compared(stated: Worksheet, recheck: Recheck) -> Iterator[str]:
    noun, signed = task_noun(stated), recheck.signed
    if recheck.paired:
        yield f"The same {noun.count(signed.tasks)} were run both times, and are compared one by one."
    elif signed.basis == "measured":
        yield (
            f"The later {noun.count(recheck.now.tasks)} are compared as a whole with the {signed.tasks:,} "
            "that were signed, so harder work would show as a change too."
        )
        if recheck.now.tasks == signed.tasks == recheck.graded_tasks:
            yield (
                f"If they are the same {noun.many}, keep the signed data unchanged and name its worksheet "
                "with --worksheet, to compare them one by one."
            )
    else:
        yield f"The signed figures were {signed.basis}, not measured."
    if recheck.graded_tasks < recheck.now.tasks:
        yield f"The rate comes from the {recheck.graded_tasks:,} graded answers, and the charge from all the work."
    if recheck.by_grader:
        unaudited = "later" if signed.audit else "signed"
        yield f"The {unaudited} answers were not audited, so both rates are the grader’s, uncorrected."
    elif stated.success.grader == "model" and not signed.audit:
        yield "Neither run was audited, so both rates are the grader’s, uncorrected."
    if stated.workflow.tasks_per_month and recheck.changes.charge_per_pass:
        volume = noun.count(round(_Workload(stated).tasks))
        yield f"The two runs are compared at the signed volume, {volume} a month."


def _footer(recheck: Recheck) -> str:
    page, data = recheck.page, recheck.data
    signed = joined(
        display.clipped(page.name, 40), str(page.date or ""), f"SHA-256 {page.sha256[:8]}", by=", "
    )
    later = None
    if len(data) == 1:
        later = f"Now: {display.clipped(data[0].name, 40)}, SHA-256 {data[0].sha256[:8]}"
    elif data:
        later = f"Now: {len(data):,} data files"
    return joined(f"Signed: {signed}", later, by=" · ")


def _with_unit(points: str) -> str:
    if points.lstrip("+−") == "1":
        return f"{points} point"
    return f"{points} points"
