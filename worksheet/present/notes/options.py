"""What each option is: its N, its selector and its conditions."""

from collections.abc import Iterator, Mapping

from worksheet import display
from worksheet.present.content import Entry, Note, joined, sentence
from worksheet.schema.arm import Arm, Selector
from worksheet.schema.result import ArmResult, Result
from worksheet.schema.worksheet import Worksheet

_PICKS = {
    "first": "first of {n}",
    "fastest": "fastest of {n}",
    "recorded": "recorded pick of {n}",
    "highest-score": "{end} score of {n}",
    "first-accepted": "first accepted of {n}",
    "until-pass": "retry, up to {n}",
    "majority": "majority of {n}",
    "oracle": "any pass in {n}",
}
_RULES = {
    "first": "the first is returned, and all are charged",
    "fastest": "the fastest is returned, and all are charged",
    "recorded": "the one picked at the time is returned",
    "highest-score": "the {end} score is returned",
    "first-accepted": "the first that is accepted is returned",
    "until-pass": "it stops at the first that passes the real check",
    "majority": "the commonest answer is returned",
    "oracle": "a pass is counted if there is one",
}
_SCREENS = ("recorded", "highest-score", "first-accepted", "until-pass")
_BY = {"rule": "A fixed rule selects", "model": "A model selects", "human": "A person selects"}
_ACCESS = {
    "none": "without the grading check",
    "production": "with the grading check, which the live system also has",
    "evaluation-only": "with the grading check, which the live system will not have",
}
_UNSTATED = Arm.model_construct()  # checking it would first build the whole validator


def option_heads(stated: Worksheet, options: Mapping[str, ArmResult], chosen: str | None) -> list[Entry]:
    """Each option's name, with its N and selector where the options are not all one plain attempt."""
    are_plain = all(option.n == 1 for option in options.values())
    heads = []
    for name, option in options.items():
        glosses = []
        if name == stated.workflow.today and name.casefold() != "today":
            glosses.append("today")
        if not are_plain:
            glosses.append(_in_brief(stated.arms.get(name, _UNSTATED), option))
        gloss = ", ".join(glosses)
        mark = ""
        if not option.deployable:
            mark = "cannot be deployed"
        elif option.limits.get("max_n") == "missed":
            mark = "too many attempts"
        heads.append(Entry(name, gloss, mark, "caution", chosen=name == chosen, apart=not option.deployable))
    return heads


def _in_brief(arm: Arm, option: ArmResult) -> str:
    by_person = arm.selector is not None and arm.selector.by == "human"
    if option.n == 1:
        if by_person:
            return "1 attempt, if a person accepts"
        if option.rule in _SCREENS:
            return "1 attempt, if accepted"
        return "1 attempt"
    pool = f"{option.n:,}"
    if arm.escalates:
        pool += " systems"
    if by_person:
        return f"a person’s pick of {pool}"
    if arm.escalates and option.timing == "sequential":
        return f"{pool} in turn"
    return _PICKS[option.rule].format(n=pool, end=_end(arm.selector))


def _end(selector: Selector | None) -> str:
    return "lowest" if selector and selector.prefer == "low" else "top"


def how_it_works(stated: Worksheet, name: str, option: ArmResult, lead: str) -> Note:
    """N, selector and stopping in full."""
    arm = stated.arms.get(name, _UNSTATED)
    selector = arm.selector or Selector.model_construct(rule=option.rule)
    if option.n > 1:
        how = f"{_pool(arm, option)}; {_RULES[option.rule].format(end=_end(selector))}{_settings(selector)}."
    elif option.rule in _SCREENS:
        how = f"one attempt, returned only if accepted{_settings(selector)}."
    else:
        how = "one attempt, with no selector."
    stopping = arm.stopping and f"Stopping: {sentence(arm.stopping)}"
    return Note(joined(how, _who(selector), stopping), lead, restated=True)


def selector_notes(stated: Worksheet, result: Result, chosen: str | None) -> Iterator[Note]:
    """The chosen option in full, and any other whose selector is given the grading check."""
    for name, option in result.arms.items():
        selector = stated.arms.get(name, _UNSTATED).selector
        if name == chosen:
            yield how_it_works(stated, name, option, "How it runs:")
        elif selector and selector.label_access == "production":
            yield Note(f"selects {_ACCESS['production']}.", name, optional=True, restated=True)


def _pool(arm: Arm, option: ArmResult) -> str:
    separator, timing = " and ", "at once"
    if option.timing == "sequential":
        separator, timing = ", then ", "in turn"
    if arm.system and arm.escalates:
        return f"one attempt from {separator.join(arm.system)}"
    return f"{option.n:,} attempts {timing}"


def _settings(selector: Selector) -> str:
    settings = []
    side = "or less" if selector.prefer == "low" else "or more"
    if selector.weight:
        settings.append(f", with votes weighted by {selector.weight}")
    if isinstance(selector.threshold, tuple):
        scores = ", then ".join(f"{least:g}" for least in selector.threshold)
        settings.append(f" if it scores {scores} {side}")
    elif selector.threshold is not None:
        settings.append(f" if it scores {selector.threshold:g} {side}")
    if selector.otherwise == "last":
        settings.append(", or else the last")
    return "".join(settings)


def _who(selector: Selector) -> str:
    if not (selector.by or selector.label_access or selector.signal):
        return ""
    who = joined(_BY.get(selector.by or "", "It selects"), _ACCESS.get(selector.label_access or ""))
    return sentence(joined(who, selector.signal, by=": "))


def conditions_notes(stated: Worksheet) -> Iterator[Note]:
    """What the options share, and where they differ: any difference may be the real cause of a gap."""
    stated_by = {name: _conditions(arm) for name, arm in stated.arms.items() if arm.conditions}
    keys = list(dict.fromkeys(key for conditions in stated_by.values() for key in conditions))
    values = {key: {conditions.get(key) for conditions in stated_by.values()} for key in keys}
    differing = [key for key in keys if len(values[key]) > 1]
    if shared := {key: str(*values[key]) for key in keys if key not in differing}:
        lead = "Conditions:"
        if len(stated_by) < len(stated.arms):
            lead = "Conditions, where stated:"
        yield Note(sentence(_spelled(shared)), lead, optional=True, restated=True)
    if differing:
        alike: dict[str, list[str]] = {}
        for name, conditions in stated_by.items():
            own = {key: conditions[key] for key in differing if key in conditions}
            alike.setdefault(_spelled(own) or "not stated", []).append(name)
        said = (f"{display.listing(names, 12)}: {sentence(text)}" for text, names in alike.items())
        yield Note(" ".join(said), "Conditions differ.", optional=True, restated=True)


def chosen_conditions(stated: Worksheet, name: str) -> Note | None:
    """The model and settings that a signature covers."""
    arm = stated.arms.get(name)
    if arm is None or not arm.conditions:
        return None
    return Note(sentence(_spelled(_conditions(arm))), "Run with:", optional=True, restated=True)


def _conditions(arm: Arm) -> Mapping[str, str]:
    if isinstance(arm.conditions, dict):
        return arm.conditions
    return {"": arm.conditions or ""}


def _spelled(conditions: Mapping[str, str]) -> str:
    return ", ".join(joined(key, value) for key, value in conditions.items())
