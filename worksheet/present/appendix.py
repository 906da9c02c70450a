"""Detail for the analyst: comparisons, scores, segments and how the data was read."""

from collections.abc import Callable, Iterator

from worksheet import display
from worksheet.present.content import Appendix, Entry, Note, PageTable, TableRow, Topic, joined, topic
from worksheet.present.figures.entries import (
    NOT_APPLICABLE,
    extra_pass_entry,
    gain_entry,
    money_entry,
    rate_entry,
)
from worksheet.present.figures.rows import (
    ALL_IN_COST,
    CHARGE_PER_EXTRA_PASS,
    FigureRow,
    FigureRows,
    delivered_label,
)
from worksheet.present.figures.tables import MOST_ACROSS, options_down
from worksheet.present.notes.basis import claim_note
from worksheet.present.notes.options import conditions_notes, how_it_works
from worksheet.present.notes.turning_points import every_failure_cost
from worksheet.present.nouns import task_noun
from worksheet.schema.result import ArmResult, Comparison, Result, value_of
from worksheet.schema.worksheet import Worksheet

SAMPLED = "A seeded sample of draws stands in for the larger pools, within 0.3 points."


def appendix(stated: Worksheet, result: Result, pairs: list[Comparison]) -> Appendix:
    """All that a result holds beyond its page. `pairs` are the comparisons to tabulate."""
    tables = [
        _counts(stated, result),
        _scores(stated, result),
        _pairs(result, pairs),
        _segments(stated, result),
    ]
    topics = [
        *_readings(result, pairs),
        *topic("The options", _options(stated, result)),
        *topic("The data", _data(result)),
    ]
    return Appendix([table for table in tables if len(table.head) > 1 and table.rows], topics)


def _table(corner: str, result: Result, figures: list[FigureRow]) -> PageTable:
    return options_down(Entry(corner), [Entry(name) for name in result.arms], figures)


def _counts(stated: Worksheet, result: Result) -> PageTable:
    rows, currency, noun = FigureRows.of(stated, result), result.currency, task_noun(stated)

    def counted(label: str, count: Callable[[ArmResult], float | None]) -> FigureRow:
        return FigureRow(Entry(label), [_count_entry(count(option)) for option in rows.options])

    def outcome(label: str, kind: str) -> FigureRow:
        return counted(label, lambda option: getattr(option.outcomes, kind, None))

    def charge(option: ArmResult) -> Entry | None:
        if option.charge is None:
            return None
        return Entry(display.exact_money(option.charge, currency))

    def all_in(option: ArmResult) -> Entry | None:
        if option.total_cost is None:
            return None
        return money_entry(option.total_cost, currency)

    figures = [
        counted(noun.heading, lambda option: option.tasks),
        outcome("Passes", "passed"),
        outcome("No answer", "abstained"),
        outcome("Too late or dear", "over_limit"),
        counted("Passes not picked", lambda option: option.unused_passes),
        FigureRow(Entry("Whole charge"), rows.where_known(charge)),
    ]
    if rows.period.months:  # With no volume, the page has this figure.
        figures.append(FigureRow(Entry(f"{ALL_IN_COST} per {noun.one}"), rows.where_known(all_in)))
    if len(result.arms) > MOST_ACROSS:  # With fewer options, the page has this one.
        figures.append(rows.tokens())
    return _table("As measured", result, figures)


def _count_entry(count: float | None) -> Entry:
    if not count:
        return NOT_APPLICABLE
    return Entry(display.count(count))


def _scores(stated: Worksheet, result: Result) -> PageTable:
    rows = FigureRows.of(stated, result)
    is_graded = any(option.mean_score for option in rows.options)
    wants_bayes = is_graded or stated.success.rubric or stated.uncertainty.prior

    figures = [
        *rows.other_rates(),
        FigureRow(Entry("On the grader’s word"), rows.where_known(_by_grader)),
        FigureRow(Entry("Grader wrong on"), rows.where_known(_grader_errors)),
        FigureRow(Entry("Mean score", "partial credit"), rows.where_known(_mean_score)),
    ]
    if wants_bayes:
        figures.append(FigureRow(Entry("Bayes@N"), rows.where_known(_bayes)))
    figures.append(FigureRow(Entry("Mean position", "across segments"), rows.where_known(_mean_position)))
    # With no pool, the page leaves Pass@1 out, as it mostly repeats the delivered rate.
    differs = any(value_of(option.pass_at_1) != value_of(option.delivered) for option in rows.options)
    if differs and not rows.pool_rates():
        figures.insert(0, rows.pass_at_1())
    return _table("Other scores", result, figures)


def _by_grader(option: ArmResult) -> Entry | None:
    if option.audit is None:
        return None
    return rate_entry(option.audit.by_grader)


def _grader_errors(option: ArmResult) -> Entry | None:
    if option.audit is None:
        return None
    return Entry(f"{option.audit.wrong:,} of {option.audit.answers:,}")


def _mean_score(option: ArmResult) -> Entry | None:
    if option.mean_score is None:
        return None
    return Entry(display.fixed(value_of(option.mean_score), 3))


def _bayes(option: ArmResult) -> Entry | None:
    bayes = option.bayes
    if bayes is None:
        return None
    mu, low, high = (display.fixed(figure, 3) for figure in (bayes.mu, bayes.low, bayes.high))
    rank = f"rank {bayes.rank}" if bayes.rank else ""
    return Entry(mu, f"{low}–{high}", rank)


def _mean_position(option: ArmResult) -> Entry | None:
    if not option.mean_position:
        return None
    return Entry(display.fixed(option.mean_position, 1))


def _pairs(result: Result, pairs: list[Comparison]) -> PageTable:
    if not pairs:
        return PageTable([], [])

    def extra_pass(pair: Comparison) -> Entry:
        before, after = (result.arms[name].charge_per_task for name in (pair.against, pair.arm))
        return extra_pass_entry(pair.gain, pair.charge_per_extra_pass, (before, after), result.currency)

    figures = [
        FigureRow(Entry("Gain", "points"), [gain_entry(pair.gain) for pair in pairs]),
        FigureRow(Entry(CHARGE_PER_EXTRA_PASS), [extra_pass(pair) for pair in pairs]),
    ]
    if any(pair.wins is not None for pair in pairs):
        figures.append(FigureRow(Entry("Won–tied–lost"), [_record(pair) for pair in pairs]))
        figures.append(FigureRow(Entry("Elo"), [_elo(pair) for pair in pairs]))
    return options_down(Entry(f"Against {pairs[0].against}"), [Entry(pair.arm) for pair in pairs], figures)


def _record(pair: Comparison) -> Entry:
    if pair.wins is None:
        return NOT_APPLICABLE
    return Entry(f"{pair.wins:,}–{pair.ties:,}–{pair.losses:,}")


def _elo(pair: Comparison) -> Entry:
    if pair.elo is None:
        return NOT_APPLICABLE
    return Entry(f"{round(pair.elo):+,}".replace("-", "−"))


def _segments(stated: Worksheet, result: Result) -> PageTable:
    having = {name: option.segments for name, option in result.arms.items() if option.segments}
    sizes = {name: segment.tasks for segments in having.values() for name, segment in segments.items()}
    rows = []
    for name, tasks in sizes.items():
        entries = [Entry(name, task_noun(stated).count(tasks))]
        for segments in having.values():
            if name in segments:
                entries.append(rate_entry(segments[name].delivered))
            else:
                entries.append(NOT_APPLICABLE)
        rows.append(TableRow(entries))
    return PageTable([Entry(f"{delivered_label(stated)}, by segment"), *map(Entry, having)], rows)


def _readings(result: Result, pairs: list[Comparison]) -> list[Topic]:
    notes: list[Note | str | None] = []
    if result.verdict and result.verdict.status == "supported":
        notes.append(result.verdict.headline)  # Its reason is the top block and one of the pairs.
    elif result.verdict:
        notes.append(Note(display.quoted(result.verdict.reason), result.verdict.headline))
    notes += [joined(pair.summary, pair.breadth) for pair in pairs]
    notes.append(every_failure_cost(result))
    for name, option in result.arms.items():
        notes.append(option.diagnosis)
        if option.dominated_by:
            notes.append(f"{name} is dominated: {option.dominated_by} costs no more and passes no less.")
        if option.repeats and len(option.repeats.rates) > 1:
            rates = option.repeats.rates
            spread = f"{display.percent(min(rates))} to {display.percent(max(rates))}"
            unstable = f"{display.percent(option.repeats.unstable, 0)} of outcomes change"
            notes.append(f"Over {len(rates):,} repeats, {name} delivers {spread}; {unstable}.")
    if result.convergence_at and any(option.mean_score for option in result.arms.values()):
        notes.append(
            f"The order by Bayes@N is settled from {display.plural(result.convergence_at, 'attempt')}."
        )
    return topic("What the evidence says", notes)


def _options(stated: Worksheet, result: Result) -> Iterator[Note]:
    for name, option in result.arms.items():
        yield how_it_works(stated, name, option, f"{name}:")
        if name in stated.arms and (claim := stated.arms[name].claim):
            yield claim_note(name, claim, option)
    yield from conditions_notes(stated)


def _data(result: Result) -> Iterator[Note | str]:
    options = result.arms
    yield from (read.text for read in result.read_as)
    if drawn := [name for name, option in options.items() if option.derived]:
        yield f"The figures of {display.listing(drawn, 12)} are averaged from a run with more attempts."
    if any(option.sampled for option in options.values()):
        yield SAMPLED
    if any(option.seconds.derived and option.seconds.p95 for option in options.values()):
        yield "Times are built from each call’s duration."
    broken: dict[str, list[str]] = {}
    for name, option in options.items():
        if counts := [f"{display.clipped(why, 24)} ({count:,})" for why, count in option.statuses.items()]:
            broken.setdefault(display.listing(counts), []).append(name)
    for counts_text, names in broken.items():
        yield f"Broken attempts of {display.listing(names, 12)} are counted and charged: {counts_text}."
    gradings = [option.grading for option in options.values() if option.grading]
    models = dict.fromkeys(model for grading in gradings for model in grading.models)
    if models:
        yield f"Grading by {display.listing(models)} is not part of any charge."
    elif gradings:
        yield "Grading is not part of any charge."
