"""What each arm is, in plain words."""

from collections.abc import Iterator, Mapping

from worksheet import display
from worksheet.present.content import Cell, Detail, Note, joined, sentence
from worksheet.schema.arm import Arm, Selector
from worksheet.schema.result import ArmResult, Result
from worksheet.schema.worksheet import Worksheet

_PICKS = {
    "first": "first of {}",
    "fastest": "fastest of {}",
    "recorded": "recorded pick of {}",
    "highest-score": "top score of {}",
    "first-accepted": "first accepted of {}",
    "until-pass": "retry, up to {}",
    "majority": "majority of {}",
    "oracle": "any pass in {}",
}
_RULES = {
    "first": "the first is returned, and all are charged",
    "fastest": "the fastest is returned, and all are charged",
    "recorded": "the one picked at the time is returned",
    "highest-score": "the highest score is returned",
    "first-accepted": "the first that is accepted is returned",
    "until-pass": "it stops at the first that passes the real check",
    "majority": "the commonest answer is returned",
    "oracle": "a pass is counted if there is one",
}
_SCREENS = ("recorded", "highest-score", "first-accepted", "until-pass")
_BY = {"rule": "A fixed rule selects", "model": "A model selects", "human": "A person selects"}
_ACCESS = {
    "none": "does not see the grading check",
    "production": "sees the grading check, which the live system also has",
    "evaluation-only": "sees the grading check, which the live system will not have",
}


def arm_heads(stated: Worksheet, result: Result, chosen: str | None) -> list[Cell]:
    heads = []
    for name, figures in result.arms.items():
        marks = joined(
            None if figures.deployable else "diagnostic only",
            "over the N limit" if figures.limits.get("max_n") == "missed" else None,
            by=", ",
        )
        gloss = in_brief(stated.arms.get(name, Arm()), figures) + ", derived" * figures.derived
        heads.append(Cell(name, gloss, marks, name == chosen, not figures.deployable))
    return heads


def in_brief(arm: Arm, figures: ArmResult) -> str:
    by_person = arm.selector is not None and arm.selector.by == "human"
    if figures.n == 1:
        accepted = ", if accepted" * (figures.rule in _SCREENS)
        return "1 attempt" + (", if a person accepts" if by_person else accepted)
    pick = "a person’s pick of {}" if by_person else _PICKS[figures.rule]
    if arm.escalates and figures.timing == "sequential" and not by_person:
        return f"{figures.n} systems in turn"
    return pick.format(f"{figures.n:,}" + " systems" * arm.escalates)


def arm_notes(stated: Worksheet, result: Result, focus: str | None, detail: Detail) -> Iterator[Note]:
    """N, selector and stopping. Arms that differ only in N share a note; crowded pages keep the gist."""
    alike: dict[str, list[str]] = {}
    for name, figures in result.arms.items():
        arm = stated.arms.get(name, Arm())
        # The table's own gloss says all that there is to say of a bare single attempt.
        bare = figures.n == 1 and not (arm.selector or arm.stopping) and figures.rule == "first"
        whole = not bare and (detail >= Detail.MAIN or name == focus)
        alike.setdefault(_in_full(arm, figures) if whole else _caveats(arm), []).append(name)
    for text, names in alike.items():
        if text:
            yield Note(text, f"{display.listing(names, 12 if detail > Detail.LEAST else 3)}:")


def _in_full(arm: Arm, figures: ArmResult) -> str:
    selector = arm.selector or Selector(rule=figures.rule)
    if figures.n == 1:
        fate = "returned only if accepted" if figures.rule in _SCREENS else "returned as it is"
        how = f"one attempt, {fate}{_settings(selector)}."
    else:
        how = f"{_pool(arm, figures)}; {_RULES[figures.rule]}{_settings(selector)}."
    return joined(
        how,
        _who(selector),
        selector.signal and f"Signal: {sentence(selector.signal)}",
        arm.stopping and f"Stopping: {sentence(arm.stopping)}",
        None if figures.deployable else "A diagnostic: it cannot be deployed.",
    )


def _caveats(arm: Arm) -> str:
    """What the table's own gloss would leave a reader to get wrong."""
    sees = arm.selector and arm.selector.label_access == "production"
    return f"the selector {_ACCESS['production']}." if sees else ""


def _pool(arm: Arm, figures: ArmResult) -> str:
    in_turn = figures.timing == "sequential"
    if arm.system and arm.escalates:
        return "one attempt from " + (", then " if in_turn else " and ").join(arm.system)
    return f"attempts are made {'in turn' if in_turn else 'at once'}"


def _settings(selector: Selector) -> str:
    return "".join(
        [
            f" (by {selector.column})" if selector.column else "",
            f", with votes weighted by {selector.weight}" if selector.weight else "",
            f", given a score of at least {selector.threshold:g}" if selector.threshold is not None else "",
            ", or else the last" if selector.otherwise == "last" else "",
        ]
    )


def _who(selector: Selector) -> str:
    access = selector.label_access
    if selector.by:
        return _BY[selector.by] + (f", and {_ACCESS[access]}." if access else ".")
    return f"The selector {_ACCESS[access]}." if access else ""


def conditions_note(stated: Worksheet, detail: Detail) -> Iterator[Note]:
    """What the arms share, and where they differ: any difference may be the real cause of a gap."""
    stated_by = {
        name: arm.conditions if isinstance(arm.conditions, dict) else {"": arm.conditions}
        for name, arm in stated.arms.items()
        if arm.conditions
    }
    keys = list(dict.fromkeys(key for conditions in stated_by.values() for key in conditions))
    values = {key: {conditions.get(key) for conditions in stated_by.values()} for key in keys}
    differing = [key for key in keys if len(values[key]) > 1]
    shared = {key: str(*values[key]) for key in keys if key not in differing}
    if shared and detail >= Detail.SHORT:
        everyone = "Conditions:" if len(stated_by) == 1 else "Same conditions:"
        lead = everyone if len(stated_by) == len(stated.arms) else "Conditions, where stated:"
        yield Note(sentence(_spelled(shared)), lead)
    if differing and detail >= Detail.SHORT:
        alike: dict[str, list[str]] = {}
        for name, conditions in stated_by.items():
            own = {key: conditions[key] for key in differing if key in conditions}
            alike.setdefault(_spelled(own) or "not stated", []).append(name)
        said = (f"{display.listing(names, 12)}: {sentence(text)}" for text, names in alike.items())
        yield Note(" ".join(said), "Conditions differ.")
    elif differing:
        names = (display.clipped(key, 30) or "their descriptions" for key in differing)
        yield Note(f"in {display.listing(names, 6)}.", "Conditions differ")


def _spelled(conditions: Mapping[str, str]) -> str:
    return ", ".join(joined(key, value) for key, value in conditions.items())
