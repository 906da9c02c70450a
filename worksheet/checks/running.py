"""Which checks each job runs, and the doubts that the person has accepted."""

from collections.abc import Iterable

from worksheet.checks import attempts, claims, figures, grader, label_leak, labels, offers, sign_off
from worksheet.checks.case import Case, Check
from worksheet.findings import ACCEPTABLE, Finding, accepted, gravest_first, with_remedy

ABOUT_THE_DATA: tuple[Check, ...] = (
    attempts.order_effect,
    attempts.reruns_set_aside,
    attempts.replayed_attempts,
    attempts.warm_cache,
    attempts.pool_work_rescaled,
    attempts.self_graded,
    attempts.no_rubric,
    grader.unaudited_grader,
    grader.mixed_scorers,
    grader.unfit_sample,
    labels.audit_without_blanks,
    labels.doubted_labels,
    labels.copied_verdicts,
    labels.only_passes_marked,
    attempts.threshold_scale,
    offers.token_price_unit,
    offers.allowance_period,
    figures.few_tasks,
    figures.no_failures,
    figures.selector_hurts,
    figures.costly_task,
)
FOR_TUNING = (*ABOUT_THE_DATA, label_leak.label_leak)
FOR_A_PLAN = (*ABOUT_THE_DATA, sign_off.incomplete_plan)
FOR_SIGN_OFF = (
    *FOR_TUNING,
    figures.no_baseline,
    figures.segment_reversal,
    claims.claim_differs,
    sign_off.incomplete,
    sign_off.task_count,
    sign_off.choice,
    sign_off.charge_unknown,
    sign_off.time_unknown,
)


def run_checks(case: Case, checks: Iterable[Check], from_reading: Iterable[Finding]) -> list[Finding]:
    """Every finding about the case, gravest first. A blocker in `decision.accepts` becomes a warning."""
    findings = [*from_reading, *(found for arm in case.arms for found in arm.findings)]
    for check in checks:
        findings += check(case)
    reasons = case.sheet.stated.decision.accepts
    return gravest_first(_held_against(reasons, found) for found in findings)


def _held_against(reasons: dict[str, str], found: Finding) -> Finding:
    if found.code in reasons:
        return accepted(found, reasons[found.code])
    if found.code in ACCEPTABLE:
        return with_remedy(
            found, f"To sign all the same, add `accepts: {{{found.code}: REASON}}` under `decision`."
        )
    return found
