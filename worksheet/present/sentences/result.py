"""Put a conclusion into words, as the result that every page and the terminal show."""

from typing import NamedTuple

from worksheet.decision.conclusion import Conclusion
from worksheet.decision.verdict import baseline
from worksheet.findings import Finding
from worksheet.present.nouns import task_noun
from worksheet.present.sentences.comparison import comparison
from worksheet.present.sentences.diagnosis import diagnosis
from worksheet.present.sentences.verdict import verdict
from worksheet.schema.result import DataFile, Holdout, LeftOut, ReadAs, Result
from worksheet.schema.worksheet import Grader


class DataAccount(NamedTuple):
    """What was read, how, and what was left out."""

    data: list[DataFile]
    left_out: list[LeftOut]
    read_as: list[ReadAs]
    grader: Grader | None
    holdout: Holdout | None = None


def result_of(conclusion: Conclusion, findings: list[Finding], account: DataAccount) -> Result:
    """The conclusion with its sentences."""
    stated, judged, base = conclusion.stated, conclusion.judgement, baseline(conclusion.arms)
    currency, noun = stated.budget.currency, task_noun(stated)
    arms = [arm.with_figures(diagnosis=diagnosis(arm, base, stated.budget, noun)) for arm in conclusion.arms]
    return Result(
        currency=currency,
        confidence=stated.uncertainty.confidence,
        findings=findings,
        verdict=verdict(judged, conclusion.by_failure_cost) if judged else None,
        by_failure_cost=conclusion.by_failure_cost,
        arms={arm.name: arm.figures for arm in arms},
        comparisons={
            name: comparison(pair, currency, noun) for name, pair in conclusion.against_baseline.items()
        },
        convergence_at=conclusion.convergence_at,
        **account._asdict(),
    )
