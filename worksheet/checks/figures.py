"""What a reader should know about figures that are right. Each check is one function."""

from collections.abc import Iterator

from worksheet.checks.case import Case
from worksheet.decision.verdict import baseline
from worksheet.display import count, listing, percent, plural
from worksheet.findings import Finding
from worksheet.present.phrases import gap
from worksheet.schema.result import Estimate, value_of

_ENOUGH_TASKS = 30


def no_baseline(case: Case) -> Iterator[Finding]:
    """A figure means little with nothing plain to hold it against."""
    if len(case.arms) == 1:
        cause = "There is only one option, so there is no baseline."
    elif all(arm.figures.n > 1 for arm in case.arms):
        cause = "No option is a single attempt, so there is no baseline."
    else:
        return
    addition = "an arm with `n: 1`" if case.arms[0].figures.n > 1 else "a second arm"
    yield case.sheet.finding("no-baseline", cause, "arms", remedy=f"Add {addition} to compare with.")


def few_tasks(case: Case) -> Iterator[Finding]:
    """A small sample tends to lack the rare tasks that cost the most."""
    samples = [values.sample for _, values in case.measured if values.sample.n < _ENOUGH_TASKS]
    if not samples:
        return
    sample = min(samples, key=lambda each: each.n)
    size = plural(sample.tasks, "task")
    if sample.n < sample.tasks:
        why = "in clusters" if sample.clusters is not None else "weighted to the mix"
        size += f" {why}, worth about {count(round(sample.n))}"
    cause = f"With only {size}, the intervals are wide and miss rare, costly cases."
    yield case.sheet.finding("few-tasks", cause, "runs", remedy=f"Aim for {_ENOUGH_TASKS} or more.")


def no_failures(case: Case) -> Iterator[Finding]:
    """A flawless record is no promise."""
    flawless = [values for arm, values in case.measured if value_of(arm.figures.delivered) == 1]
    if not flawless:
        return
    first, names = flawless[0], listing(f"`{values.name}`" for values in flawless)
    if any(any(values.passes.doubt) for values in flawless):
        most = max(1 - values.rate.low for values in flawless)
        cause = (
            f"{names} failed on no answer that was checked, if no failure was left blank or marked yes. "
            f"Up to {percent(most)} of new tasks could still fail"
        )
    else:
        most = min(3 / first.sample.n, 1)
        cause = f"{names} never failed, but by the rule of three up to {percent(most)} of new tasks could"
    yield case.about(first.name, "no-failures", f"{cause}, at a cost not seen here.", "Try harder tasks.")


def selector_hurts(case: Case) -> Iterator[Finding]:
    """A selector that does worse than picking at random."""
    for arm, values in case.measured:
        if arm.delivering and arm.figures.n > 1 and arm.figures.pass_at_1:
            gain = values.sample.gain(values.measurement.selected - values.measurement.pass_at_1)
            if values.correction and values.correction.pass_at_1:
                gain = values.correction.selected.gain_over(values.correction.pass_at_1)
            if gain.high < 0:
                cause = f"The selector of `{arm.name}` returns {gap(gain, 'one attempt would')}."
                yield case.about(arm.name, "selector-hurts", cause, "Check what it prefers.", "selector")


def segment_reversal(case: Case) -> Iterator[Finding]:
    """The overall lead then depends on how much of the work each segment is."""
    base = baseline(case.arms)
    for arm, _ in case.measured:
        overall = value_of(arm.figures.delivered) - value_of(base.figures.delivered)
        against = [name for name, segment in arm.figures.segments.items() if _opposes(segment.gain, overall)]
        if against:
            whole, part = ("ahead of", "behind") if overall > 0 else ("behind", "ahead")
            cause = f"`{arm.name}` is {whole} `{base.name}` overall, but {part} on {listing(against)}."
            remedy = "Give each segment's share of real work in `workflow.mix`."
            if case.sheet.stated.workflow.mix:
                remedy = "Check that `workflow.mix` is that of real work."
            yield case.about(arm.name, "segment-reversal", cause, remedy)


def _opposes(gain: Estimate | None, overall: float) -> bool:
    if gain is None or gain.low is None or gain.high is None:
        return False
    return gain.high < 0 < overall or overall < 0 < gain.low


def costly_task(case: Case) -> Iterator[Finding]:
    """One dear task hints at dearer ones that the sample lacks."""
    for arm, values in case.measured:
        priced, tasks = values.priced, arm.figures.tasks
        if not (arm.delivering and priced and priced.total and tasks > 2):
            continue
        charges = values.sample.weighted(priced.charges)
        dearest = int(charges.argmax())
        share = charges[dearest] / priced.total
        if share > max(0.2, min(4 / tasks, 0.8)):
            recording = values.measurement.recording
            task = recording.task_list.shown(recording.tasks[dearest])
            cause = (
                f"Task `{task[:60]}` alone is {percent(share, 0)} of the charge of `{arm.name}`, "
                "so other tasks may cost far more than these did."
            )
            yield case.about(arm.name, "costly-task", cause, "Run more tasks, or cap the spend per task.")
