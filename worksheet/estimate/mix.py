"""Weighing the tested tasks to the mix of real work."""

from collections.abc import Mapping

import numpy as np

from worksheet.display import listing, plural
from worksheet.engine.recording import Recording
from worksheet.findings import Finding, WorksheetError, did_you_mean, finding
from worksheet.stats.arrays import Floats


def mix_weights(recording: Recording, mix: Mapping[str, float]) -> Floats | None:
    """Each task weighs its segment's share of real work, over that segment's tested tasks."""
    if not mix:
        return None
    if problems := mix_problems(recording, mix):
        raise WorksheetError(*problems)
    codes, names = recording.task_list.segments
    share_of = {name.casefold(): share for name, share in mix.items()}
    position = {name: place for place, name in enumerate(share_of)}
    segments = np.array([position.get(name.casefold(), -1) for name in names])[codes[recording.tasks]]
    shares = np.array(list(share_of.values()))
    weights: Floats = shares[segments] / np.bincount(segments)[segments]
    return weights


def mix_problems(recording: Recording, mix: Mapping[str, float]) -> list[Finding]:
    """Errors for each way in which the mix and the tested tasks do not name the same segments."""
    if not mix:
        return []
    codes, names = recording.task_list.segments
    codes = codes[recording.tasks]
    if not names:
        remedy = "Add that column, or name it with `columns: {segment: …}` under `runs`."
        return [finding("missing-column", "`mix` needs each task's `segment`.", remedy=remedy)]
    problems = []
    if len(blank := recording.tasks[codes < 0]):
        examples = listing(map(recording.task_list.shown, blank))
        cause = f"`mix` cannot weigh {plural(len(blank), 'task')} with no `segment`: {examples}."
        problems.append(finding("bad-value", cause, remedy="Give every task its segment."))
    tested = [names[code] for code in np.unique(codes[codes >= 0])]
    in_data, in_mix = ({name.casefold() for name in each} for each in (tested, mix))
    for name, share in mix.items():
        if share and name.casefold() not in in_data:
            cause = f"`mix` gives `{name}` a share of real work, but no task of that segment was measured."
            remedy = did_you_mean(name, tested).strip() or "Run some such tasks, or take it out of `mix`."
            problems.append(finding("bad-value", cause, remedy=remedy))
    if unweighed := [f"`{name}`" for name in tested if name.casefold() not in in_mix]:
        cause = f"The data has tasks of {listing(unweighed)}, to which `mix` gives no share."
        problems.append(finding("bad-value", cause, remedy="Add each to `mix`; a share may be 0%."))
    return problems
