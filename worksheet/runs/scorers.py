"""Rates on one benchmark can be compared only if the same scorer gave them."""

from collections.abc import Iterable, Iterator

from worksheet.findings import Finding, finding
from worksheet.runs.batch import Scoring, quoted


def unlike_scorers(scorings: Iterable[Scoring]) -> Iterator[Finding]:
    """A blocker for each log whose scorer is not that of the first log of its benchmark."""
    first_of: dict[str, Scoring] = {}
    for scoring in scorings:
        first = first_of.setdefault(scoring.benchmark, scoring)
        # lm-eval's scorers are `METRIC,FILTER`, and its older files do not name the filter.
        if first.scorer.partition(",")[0] != scoring.scorer.partition(",")[0]:
            cause = (
                f"Passes are by {quoted(scoring.scorer)} here, but by {quoted(first.scorer)} in "
                f"{quoted(first.file.path.name)}, on the same benchmark."
            )
            remedy = "Score both logs alike, and name that score with `scorer:` under `runs:`."
            yield finding("mixed-scorers", cause, scoring.file.name, remedy=remedy)
