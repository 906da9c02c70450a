"""The figures behind an HTML page's controls. They are all priced here, so the page's script only shows them."""

from itertools import product

from worksheet.evidence.disclosure import disclosed_result
from worksheet.present.exploring import Exploration, View, controls, view_of
from worksheet.results.evaluation import Evaluation


def exploration_of(result: Evaluation, prompts: list[str]) -> Exploration | None:
    """The page's figures at each setting of its controls; None if there is nothing to try.

    `prompts` are those that the result's sentences quote.
    """
    if not result.can_be_repriced:
        return None
    volumes, costs = controls(result.sheet.stated, result)
    if len(volumes.steps) == len(costs.steps) == 1:
        return None

    def view(volume: float | None, failure_cost: float | None) -> View | None:
        if volume is None and failure_cost is None:
            return None
        tasks = None if volume is None else int(volume)
        tried = result.at(volume=tasks, failure_cost=failure_cost, brief=True)
        # A brief result skips the checks. Without the page's own blockers, a draft could come to say "Approve".
        tried.findings = result.findings
        return view_of(tried.sheet.stated, disclosed_result(tried.sheet, tried, prompts), result)

    settings = product(volumes.steps, costs.steps)
    return Exploration(volumes, costs, [view(volume.value, cost.value) for volume, cost in settings])
