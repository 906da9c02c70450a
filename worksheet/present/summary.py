"""A result in a few lines, which is how it prints in Python."""

from collections.abc import Iterable

from worksheet.display import plural, printable
from worksheet.findings import Finding
from worksheet.present import phrases
from worksheet.present.sentences.sweep import setting_in_words
from worksheet.schema.result import ArmResult, Result
from worksheet.schema.search import Search
from worksheet.schema.views import Plan, Ranking, Sweep

_MOST_ARMS = 20


def summary(result: Result | Sweep | Search) -> str:
    """The answer, then each arm's two main figures, then the findings."""
    if isinstance(result, Search):
        lines = [printable(result.summary)]
        if result.held_out:
            lines.append(summary(result.held_out))
        return "\n".join(lines)
    if isinstance(result, Sweep):
        arms: dict[str, ArmResult] = {setting_in_words(point, result.over): point for point in result.points}
    else:
        arms = result.arms
    lines = [f"  {name}: {_figures(arm, result.currency)}" for name, arm in arms.items()]
    if len(lines) > _MOST_ARMS:
        lines[_MOST_ARMS:] = [f"  and {len(lines) - _MOST_ARMS:,} more in `table()`"]
    return printable("\n".join([*_answer(result), *lines, *_findings(result.findings)]))


def _answer(result: Result | Sweep) -> list[str]:
    if isinstance(result, Sweep):
        return [result.summary]
    if isinstance(result, Ranking | Plan):
        return [result.headline, result.summary]
    if result.verdict:
        return [result.verdict.headline, result.verdict.reason]
    return ["A quick look, with no verdict", *(choice.text for choice in result.read_as)]


def _figures(arm: ArmResult, currency: str) -> str:
    if not arm.deployable:
        return f"not deployable; the pool holds a pass on {phrases.rate_range(arm.oracle)}"
    basis = f"as {arm.basis}"
    if arm.basis == "measured":
        basis = f"of {plural(arm.tasks, 'task')}"
    charge = phrases.money_range(arm.charge_per_pass, currency)
    return f"passes {phrases.rate_range(arm.delivered)} {basis}, at {charge} per pass"


def _findings(findings: Iterable[Finding]) -> list[str]:
    """What is still to be filled in for sign-off says nothing about the figures."""
    return [str(found) for found in findings if found.code != "incomplete"]
