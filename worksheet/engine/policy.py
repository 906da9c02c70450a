"""How an arm runs, with every default filled in."""

from dataclasses import dataclass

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
class Policy:
    selector: Selector
    sequential: bool
    to_people: bool  # the workflow hands the whole pool to a person

    @classmethod
    def of(cls, arm: Arm, delivers: str, *, choice_recorded: bool = False) -> "Policy":
        usual: Rule = "recorded" if choice_recorded else "first" if arm.n == 1 else "oracle"
        selector = arm.selector or Selector(rule=usual)
        return cls(selector, arm.timing == "sequential" or selector.rule == "until-pass", delivers == "pool")

    @property
    def rule(self) -> Rule:
        return self.selector.rule

    @property
    def column(self) -> str | None:
        return self.selector.column or _USUAL_COLUMN.get(self.rule)

    @property
    def chooses(self) -> bool:
        """It weighs the candidates, so it pays for selection and waits for them."""
        return self.rule not in ("first", "fastest")

    @property
    def accepts(self) -> bool:
        return self.rule in ("first-accepted", "until-pass")

    @property
    def stops(self) -> bool:
        """Candidates after an accepted one are never generated."""
        return self.accepts and self.sequential

    @property
    def threshold(self) -> float | None:
        if self.selector.threshold is None and (self.accepts or self.rule == "recorded"):
            return 1.0
        return self.selector.threshold

    def deployable(self, n: int) -> bool:
        picks_unknown = self.to_people and n > 1 and self.rule != "recorded" and self.selector.by != "human"
        return not (self.rule == "oracle" or self.selector.access == "evaluation-only" or picks_unknown)
