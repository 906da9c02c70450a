"""A quoted figure held against the measurement."""

from collections.abc import Iterator

from worksheet.checks.case import Case
from worksheet.display import stated_percent
from worksheet.engine.pass_at_n import pass_at_n
from worksheet.estimate.estimated_arm import TaskValues
from worksheet.estimate.measured import rate_of
from worksheet.findings import Finding
from worksheet.present.phrases import rate, rate_range
from worksheet.records import replace
from worksheet.schema.result import Estimate


def claim_differs(case: Case) -> Iterator[Finding]:
    """A claim outside the measured interval, or one that only the oracle reaches."""
    for arm, values in case.measured:
        if not (claim := case.sheet.stated.arms[arm.name].claim):
            continue
        figures, n = arm.figures, claim.n or arm.figures.n
        oracle = _oracle_at(values, n)
        measured = {
            "delivered": figures.delivered,
            "pass@1": figures.pass_at_1,
            "oracle": oracle,
            "mean-score": figures.mean_score,
        }.get(claim.metric)
        if measured and not _holds(measured, claim.value):
            found, remedy = f"measures {rate_range(measured)}", "Ask how it was counted."
        elif claim.metric == "delivered" and not figures.deployable:
            found, remedy = "no selector is shown to deliver that", "Ask for its picks."
        else:
            continue
        cause = f"`{arm.name}` claims {stated_percent(claim.value)} ({claim.metric}), but {found}."
        if n > 1 and claim.metric != "oracle" and _holds(oracle, claim.value):
            cause += f" The claim matches the oracle's {rate(oracle)}, which nobody receives."
        yield case.about(arm.name, "claim-differs", cause, remedy, "claim")


def _oracle_at(values: TaskValues, n: int) -> Estimate | None:
    """A claim may be for another pool size, which the attempts may or may not allow."""
    recording, arrangement = values.measurement.recording, values.measurement.arrangement
    if n != arrangement.n and (arrangement.escalates or n > recording.attempts.sizes.min()):
        return None
    oracle = pass_at_n(recording, replace(arrangement, n=n)).oracle
    return rate_of(values.sample, recording.per_task(oracle))


def _holds(estimate: Estimate | None, value: float) -> bool:
    return bool(estimate and (estimate.low or 0) <= value <= (estimate.high or 0))
