"""What an evaluation costs to run."""

from typing import Literal

from pydantic import Field

from worksheet.schema.result import Figures


class SpendItem(Figures):
    """One part of what the evaluation will cost."""

    kind: Literal["running", "grading", "audit", "fee"] = Field(description="The sum that it belongs to.")
    arm: str | None = Field(description="The arm that it is for; null for the audit.")
    name: str = Field(description="What it is, or for a fee what the bill calls it.")
    amount: float | None = Field(description="Its cost; null if it has no price.")


class Spend(Figures):
    """What the evaluation itself will cost."""

    tasks: int = Field(description="The tasks that this is for: those that the plan asks for.")
    attempts: float = Field(description="Attempts to generate and grade.")
    labels: int = Field(0, description="Answers for people to check, where a model grades.")
    running: float | None = Field(description="The charge for running every arm on the tasks, fees apart.")
    grading: float | None = Field(description="The cost of grading the attempts.")
    audit: float | None = Field(0.0, description="The cost of checking those answers.")
    fees: float = Field(0.0, description="One-off and periodic fees, and top-ups to a minimum.")
    total: float | None = Field(description="All four; null if one has no price.")
    priced: float | None = Field(None, description="The same without any grading or audit that has no price.")
    items: list[SpendItem] = Field([], description="The parts, by arm.")
