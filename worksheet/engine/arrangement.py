"""An arrangement: which systems generate how many candidates, and how one comes to be returned."""

from dataclasses import dataclass, field

from worksheet.schema.arm import Arm, Rule, Selector

_USUAL_COLUMN = {
    "fastest": "seconds",
    "recorded": "selected",
    "highest-score": "selector_score",
    "first-accepted": "selector_score",
    "until-pass": "passed",
    "majority": "answer",
    "oracle": "passed",
}


@dataclass(frozen=True)
class Arrangement:
    """A way to run the work. It is a plain value, and needs no worksheet."""

    systems: tuple[str, ...] = ()  # one for each step of an escalation; none if the data names none
    n: int = 1
    selector: Selector = field(default_factory=lambda: Selector(rule="first"))
    sequential: bool = False
    to_people: bool = False  # the workflow hands the whole pool to a person
    name: str = field(default="the arm", compare=False)  # for messages

    @classmethod
    def of(
        cls,
        name: str,
        arm: Arm,
        delivers: str,
        *,
        systems: tuple[str, ...] | None = None,
        choice_recorded: bool = False,
    ) -> "Arrangement":
        """A worksheet's arm with every default filled in. `systems` are its own, as the data spells them."""
        selector = arm.selector or Selector.model_construct(rule=_usual_rule(arm.n, choice_recorded))
        can_stop = selector.rule == "until-pass" or (arm.escalates and selector.rule == "first-accepted")
        sequential = can_stop if arm.timing is None else arm.timing == "sequential"
        if systems is None:
            systems = tuple(arm.system or ())
        return cls(systems, arm.n, selector, sequential, delivers == "pool", name)

    @property
    def rule(self) -> Rule:
        """Which candidate is returned."""
        return self.selector.rule

    @property
    def column(self) -> str | None:
        """The column that the rule reads."""
        return self.selector.column or _USUAL_COLUMN.get(self.rule)

    @property
    def escalates(self) -> bool:
        """It takes one attempt from each of several systems."""
        return len(self.systems) > 1

    @property
    def distinct_systems(self) -> tuple[str, ...]:
        """Each system once, in the order of its first step."""
        return tuple(dict.fromkeys(self.systems))

    @property
    def slots(self) -> tuple[int, ...]:
        """The system that fills each place of a pool, as a position in `distinct_systems`."""
        if self.escalates:
            return tuple(self.distinct_systems.index(system) for system in self.systems[: self.n])
        return (0,) * self.n

    @property
    def chooses(self) -> bool:
        """It weighs the candidates, so it pays for selection and waits for them."""
        return self.rule not in ("first", "fastest")

    @property
    def accepts(self) -> bool:
        """It returns the first candidate that is good enough."""
        return self.rule in ("first-accepted", "until-pass")

    @property
    def stops(self) -> bool:
        """Candidates after an accepted one are never generated."""
        return self.accepts and self.sequential

    @property
    def threshold(self) -> float | tuple[float, ...] | None:
        """The least signal that is accepted; for an escalation, possibly one for each step but the last."""
        if self.selector.threshold is None and (self.accepts or self.rule == "recorded"):
            return 1.0
        return self.selector.threshold

    @property
    def direction(self) -> int:
        """1 if a higher signal is better, and -1 if a lower one is."""
        return -1 if self.selector.prefer == "low" else 1

    @property
    def deployable(self) -> bool:
        """A live system could run it, so its answers can be bought."""
        if self.rule == "oracle" or self.selector.label_access == "evaluation-only":
            return False
        picks_are_known = self.n == 1 or self.rule == "recorded" or self.selector.by == "human"
        return picks_are_known or not self.to_people


def _usual_rule(n: int, choice_recorded: bool) -> Rule:
    if choice_recorded:
        return "recorded"
    return "first" if n == 1 else "oracle"
