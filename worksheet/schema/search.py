"""What `search` gives."""

from typing import Any

from pydantic import Field

from worksheet.display import stated_percent
from worksheet.findings import Finding
from worksheet.schema.result import Comparison, Estimate, Figures, Holdout, Result
from worksheet.schema.worksheet import FORMAT_VERSION, Goal


class FrontierPoint(Figures):
    """An arrangement that was chosen on the tuning tasks, and what it then did on the held-out ones."""

    description: str = Field(description="The arrangement in words.")
    arm: dict[str, Any] = Field(description="The arm, as it would be written.")
    best: bool = Field(description="This is the one that the search chose.")
    delivered: Estimate | None = Field(description="The delivered rate on the held-out tasks.")
    charge_per_task: float | None = Field(description="The mean charge for one of them.")
    charge_per_pass: Estimate | None = Field(description="The charge per passing delivered answer on them.")
    total_cost: Estimate | None = Field(description="The total cost of one of them, failures included.")
    tuning_delivered: float = Field(description="The rate on the tuning tasks, which choosing flatters.")
    tuning_charge_per_task: float | None = Field(description="The mean charge on the tuning tasks.")


class Search(Figures):
    """What `search --json` prints."""

    version: int = Field(FORMAT_VERSION, description="The version of this format.")
    currency: str = Field(description="The currency of every sum.")
    confidence: float = Field(description="The level of every interval.")
    findings: list[Finding] = Field(description="Problems, gravest first.")
    headline: str = Field(description="What was found, in a few words.")
    summary: str = Field(description="What it does on the held-out tasks, and how it was chosen.")
    goal: Goal = Field(description="The goal that was searched for.")
    holdout: Holdout = Field(description="How the tasks were split.")
    tried: int = Field(description="Arrangements that were measured on the tuning tasks.")
    passed_over: list[str] = Field(description="Why some systems or arrangements could not be tried.")
    best: dict[str, Any] = Field(description="The chosen arm, as it would be written.")
    best_name: str = Field(
        description="Its name in `held_out`: `best`, unless the worksheet has such an arm."
    )
    best_offers: dict[str, dict[str, Any]] = Field(
        description="The offer that it needs, by name, if its systems have different ones."
    )
    improves: bool = Field(
        description="On the tuning tasks, it keeps the limits and beats every arm of the worksheet."
    )
    single: FrontierPoint | None = Field(description="The best single system, as the tuning tasks judge it.")
    against_single: Comparison | None = Field(description="The chosen arm against that one, held out.")
    frontier: list[FrontierPoint] = Field(description="The most success for each charge, cheapest first.")
    held_out: Result = Field(description="The worksheet's arms and the chosen one, on the held-out tasks.")

    def additions(self, *, with_holdout: bool) -> dict[str, dict[str, Any]]:
        """What a worksheet needs in order to have the chosen arm: by top-level key, the entries under it."""
        added: dict[str, dict[str, Any]] = {"arms": {self.best_name: self.best}}
        if self.best_offers:
            added["offers"] = self.best_offers
        if with_holdout:
            added["uncertainty"] = {"holdout": stated_percent(self.holdout.share)}
        return added
