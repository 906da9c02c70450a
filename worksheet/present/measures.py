"""The figures that pages put in their tables, each for every arm."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present.cells import NOT_APPLICABLE, gain_cell, money_cell, rate_cell, rate_places, total_cell
from worksheet.present.content import Cell, Detail, joined
from worksheet.present.tables import MOST_ACROSS, Measure
from worksheet.schema.result import ArmResult, Comparison, Estimate, Result
from worksheet.schema.worksheet import Budget

Arms = Sequence[ArmResult]
DERIVED_ARM = "A derived arm is averaged from a run with more attempts, not run on its own."
DERIVED_TIME = "Derived times are built from each call’s duration."
_PER_TASK_LIMITS = {"max_seconds": "time", "max_charge_per_task": "charge"}


def unapplied_limits(arms: Arms) -> str:
    names = [
        word
        for limit, word in _PER_TASK_LIMITS.items()
        if any(arm.limits.get(limit) == "unclear" for arm in arms)
    ]
    return f"before the {' and '.join(names)} limit{'s' * (len(names) > 1)}" if names else ""


def of_deployable(arms: Arms, cell: Callable[[ArmResult], Cell]) -> list[Cell]:
    return [marked(cell(arm), arm, hopeful=True) if arm.deployable else NOT_APPLICABLE for arm in arms]


def marked(cell: Cell, arm: ArmResult, *, hopeful: bool = False) -> Cell:
    """A figure that was not measured says so. A `hopeful` one takes attempts to fail independently."""
    if arm.basis == "measured" or cell.text in (UNKNOWN, NOT_APPLICABLE.text):
        return cell
    optimistic = "optimistic" if hopeful and arm.basis == "assumed" and arm.n > 1 else None
    return replace(cell, mark=joined(arm.basis, optimistic, cell.mark, by=", "))


def delivered(arms: Arms, budget: Budget) -> Measure:
    places = rate_places(arm.delivered for arm in arms)

    def cell(arm: ArmResult) -> Cell:
        hoped = arm.delivered.value if arm.delivered and arm.basis != "measured" else None
        short = "under the limit" if hoped is not None and hoped < (budget.min_success or 0) else None
        status = arm.limits.get("min_success") if arm.basis == "measured" else short
        figure, before = rate_cell(arm.delivered, places, budget.min_success), unapplied_limits([arm])
        if before and len(arms) > MOST_ACROSS:
            return replace(figure, text=f"{figure.text}*", mark=status or "")
        return replace(figure, mark=joined(status, before, by=", "))

    limit = "" if budget.min_success is None else f"at least {display.stated_percent(budget.min_success)}"
    label = Cell("Tasks that get a passing answer", joined("delivered", limit and f"limit: {limit}", by="; "))
    return Measure(label, Cell("Delivered passes", limit), of_deployable(arms, cell), 99, key=True)


def charge_per_pass(arms: Arms, budget: Budget) -> Measure:
    most = budget.max_charge_per_pass

    def cell(arm: ArmResult) -> Cell:
        figure = money_cell(arm.charge_per_pass, budget.currency, most)
        if arm.outcomes and not arm.outcomes.passed and arm.charge is not None:
            figure = replace(figure, text="no passes")
        return replace(
            figure, mark=arm.limits.get("max_charge_per_pass", "") if arm.basis == "measured" else ""
        )

    limit = "" if most is None else f"at most {display.stated_money(most, budget.currency)}"
    label = Cell(
        "Charge per passing answer", joined("all work counted", limit and f"limit: {limit}", by="; ")
    )
    return Measure(label, Cell("Charge per pass", limit), of_deployable(arms, cell), 98, key=True)


def total_cost(arms: Arms, budget: Budget) -> list[Measure]:
    if budget.failure_cost is None:
        return []
    failure = display.stated_money(budget.failure_cost, budget.currency)
    gloss = f"the charge, plus {failure} a failure"
    if budget.abstention_cost is not None:
        gloss += f" and {display.stated_money(budget.abstention_cost, budget.currency)} an abstention"
    cells = of_deployable(arms, lambda arm: total_cell(arm.total_cost, budget.currency))
    short = Cell("Total cost per task", f"{failure} a failure")
    return [
        Measure(
            Cell("Total cost per task", gloss),
            short,
            cells,
            97,
            key=budget.effective_goal == "lowest-total-cost",
        )
    ]


def extra_pass_cell(gain: Estimate | None, charge: Estimate | None, currency: str) -> Cell:
    if gain and gain.value is not None and gain.value <= 1e-12:
        return Cell("no gain")
    return money_cell(charge, currency)


def against_baseline(result: Result) -> list[Measure]:
    pairs = [result.comparisons.get(name) for name in result.arms]
    baseline = display.clipped(next((pair.against for pair in pairs if pair), ""), 24)
    places = rate_places(arm.delivered for arm in result.arms.values())

    def cells(cell: Callable[[Comparison], Cell]) -> list[Cell]:
        return [
            marked(cell(pair), arm) if pair else NOT_APPLICABLE
            for pair, arm in zip(pairs, result.arms.values(), strict=True)
        ]

    def extra(pair: Comparison) -> Cell:
        own, other = (result.arms[name].charge_per_task for name in (pair.arm, pair.against))
        if own is not None and other is not None and own <= other and (pair.gain.value or 0) > 0:
            return Cell("no extra charge")
        return extra_pass_cell(pair.gain, pair.charge_per_extra_pass, result.currency)

    gains = cells(lambda pair: gain_cell(pair.gain, places))
    extras = cells(extra)
    return [
        Measure(Cell(f"Gain over {baseline}", "points"), Cell("Gain over baseline", "points"), gains, 50),
        Measure(Cell("Charge per extra pass"), Cell("Charge per extra pass"), extras, 70),
    ]


def _of_measured(arms: Arms, cell: Callable[[ArmResult], Cell | None]) -> list[Cell]:
    """A figure that no arm has leaves the table; one that only some have is unknown for the others."""
    cells = [cell(arm) for arm in arms]
    return [
        marked(one, arm)
        if one
        else Cell(UNKNOWN)
        if any(cells) and arm.tasks and arm.deployable
        else NOT_APPLICABLE
        for one, arm in zip(cells, arms, strict=True)
    ]


def arithmetic(arms: Arms, currency: str) -> Measure:
    def cell(arm: ArmResult) -> Cell | None:
        if arm.charge is None or not arm.outcomes or not arm.tasks:
            return None
        return Cell(f"{display.exact_money(arm.charge, currency)} ÷ {display.count(arm.outcomes.passed)}")

    label = Cell("Whole charge ÷ passes")
    return Measure(label, label, _of_measured(arms, cell), 10, detail=Detail.BARE)


def time(arms: Arms, budget: Budget) -> Measure:
    all_derived = all(arm.seconds.derived for arm in arms if arm.seconds.p95 is not None)

    def cell(arm: ArmResult) -> Cell | None:
        if arm.seconds.p95 is None:
            return None
        return Cell(display.duration(arm.seconds.p95), "derived" * (arm.seconds.derived and not all_derived))

    late = f"limit: {budget.max_seconds:g}\N{NO-BREAK SPACE}s" if budget.max_seconds else ""
    aside = joined("derived" * all_derived, late, by="; ")
    label = Cell("95% of tasks done within", aside)
    return Measure(label, Cell("95% done within", aside), _of_measured(arms, cell), 80)


def tokens(arms: Arms) -> Measure:
    def cell(arm: ArmResult) -> Cell | None:
        counts = {"in": arm.usage.input_tokens, "out": arm.usage.output_tokens}
        known = [
            f"{_token_count(count / arm.tasks)} {way}"
            for way, count in counts.items()
            if arm.tasks and count is not None
        ]
        return Cell(", ".join(known), "" if len(known) == 2 else f"the rest {UNKNOWN}") if known else None

    label = Cell("Tokens per task")
    return Measure(label, label, _of_measured(arms, cell), 20)


def _token_count(mean: float) -> str:
    return display.compact(mean) if mean >= 1000 else display.fixed(mean, 0)


def abstained(arms: Arms) -> list[Measure]:
    if not any(arm.outcomes and arm.outcomes.abstained for arm in arms):
        return []
    places = rate_places(arm.delivered for arm in arms)
    cells = [
        Cell(display.percent(arm.outcomes.abstained / arm.tasks, places))
        if arm.outcomes and arm.tasks
        else NOT_APPLICABLE
        for arm in arms
    ]
    return [Measure(Cell("Abstained", "nothing returned"), Cell("Abstained"), cells, 15, detail=Detail.BARE)]


def diagnostics(arms: Arms) -> list[Measure]:
    """Rates that explain the delivered one. Each is left out where it only repeats another."""
    places = rate_places(arm.delivered or arm.oracle for arm in arms)
    sizes = {arm.n for arm in arms if arm.n > 1}
    n = sizes.pop() if len(sizes) == 1 else "N"
    held = Cell(f"Pool of {n} attempts has a pass", f"oracle pass@{n}")

    def measure(
        label: Cell, short: str, rates: list[Estimate | None], priority: int, detail: Detail
    ) -> Measure:
        cells = [
            marked(rate_cell(rate, places), arm, hopeful=rate is arm.oracle) if rate else NOT_APPLICABLE
            for rate, arm in zip(rates, arms, strict=True)
        ]
        return Measure(label, Cell(short), cells, priority, diagnostic=True, detail=detail)

    single = [arm.pass_at_1 for arm in arms]
    first = [_if_differs(arm.first_attempt, arm.pass_at_1) for arm in arms]
    selected = [_if_differs(arm.selected, arm.delivered) for arm in arms]
    oracle = [(arm.oracle or Estimate(value=None)) if arm.n > 1 else None for arm in arms]
    every = [arm.pass_all if arm.n > 1 else None for arm in arms]
    return [
        measure(Cell("One attempt passes", "Pass@1"), "Pass@1", single, 55, Detail.LEAST),
        measure(Cell("The first attempt passed"), "First attempt", first, 3, Detail.ALL),
        measure(Cell("The pick passes, limits aside"), "Limits aside", selected, 5, Detail.SHORT),
        measure(held, "Oracle", oracle, 60, Detail.LEAST),
        measure(Cell(f"All {n} attempts pass", f"pass^{n}"), "All pass", every, 1, Detail.ALL),
    ]


def _if_differs(rate: Estimate | None, other: Estimate | None) -> Estimate | None:
    if rate and rate.value is not None and other and abs(rate.value - (other.value or 0)) < 5e-4:
        return None
    return rate


def caption(confidence: float, arms: Arms, *, across: bool) -> str:
    """The glosses that the table has no room for."""
    level = display.stated_percent(confidence)
    pooled = ", as is the oracle (the pool of attempts at a task holds a pass)" * any(
        arm.n > 1 for arm in arms
    )
    ranged = any(arm.tasks > 1 for arm in arms)
    judged = any(arm.limits for arm in arms if arm.basis == "measured")
    before = unapplied_limits(arms) if len(arms) > MOST_ACROSS else ""
    return joined(
        before and f"* Counted {before}, which the data cannot test.",
        f"Ranges are {level} intervals: what new tasks of this kind would plausibly give."
        if ranged
        else None,
        "A limit is met or missed only if the whole range says so." if ranged and judged else None,
        None if across else "Pass@1 (one attempt passes) is only a diagnostic" + pooled + ".",
    )


def derivation(arms: Arms) -> str:
    """The gloss for each use that a table makes of the word."""
    drawn = any(arm.derived for arm in arms)
    timed = any(arm.seconds.derived and arm.seconds.p95 is not None for arm in arms)
    return joined(DERIVED_ARM * drawn, DERIVED_TIME * timed)
