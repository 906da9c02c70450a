"""Results as tables and sentences in a terminal."""

from collections.abc import Iterable, Mapping

from worksheet.cli.common import say
from worksheet.cli.layout import NONE, print_notes, print_paragraph, print_table
from worksheet.display import (
    cents,
    count,
    duration,
    exact_money,
    percent,
    rounding_gap,
    stated_money,
    stated_percent,
)
from worksheet.present.cells import in_words, money_cell, rate_cell, rate_places
from worksheet.present.phrases import amount, by_failure_cost, failure_cost_scope
from worksheet.schema.result import ArmResult, Estimate, Result, value_of
from worksheet.schema.views import Plan, Point, Ranking, Sweep
from worksheet.schema.worksheet import Worksheet

_MOST_ROWS, _BAR = 24, 40


def show_result(result: Result, stated: Worksheet) -> None:
    if result.verdict:
        print_paragraph(result.verdict.headline, bold=True)
        print_paragraph(result.verdict.reason)
    _arms(result)
    notes = [text for each in result.comparisons.values() for text in (each.summary, each.breadth)]
    if len(result.by_failure_cost) > 1:
        cheapest = by_failure_cost(result.by_failure_cost, result.currency)
        notes.append(f"Lowest total cost{failure_cost_scope(result.arms.values())}: {cheapest}.")
    print_notes([*notes, *_remarks(result, stated)])
    _segments(result.arms)


def show_plan(plan: Plan) -> None:
    print_paragraph(plan.headline, bold=True)
    print_paragraph(plan.summary)
    _arms(plan)
    print_notes(
        [*plan.notes, *_remarks(plan, None), f"The run table needs the columns {', '.join(plan.columns)}."]
    )


def show_ranking(ranking: Ranking, stated: Worksheet) -> None:
    print_paragraph(ranking.headline, bold=True)
    print_paragraph(ranking.summary)
    currency, arms = ranking.currency, dict(sorted(ranking.arms.items(), key=lambda item: _by_rank(item[1])))
    print_table(
        ["arm", "rank", "charge per pass", "delivered", "monthly bill", "would tie the leader at"],
        [
            [
                _marked(name, arm),
                str(arm.rank or NONE),
                _money(arm.charge_per_pass, currency, arm),
                _rate(arm.delivered),
                NONE if arm.monthly_bill is None else exact_money(arm.monthly_bill, currency),
                _tie(arm),
            ]
            for name, arm in arms.items()
        ],
    )
    notes = [
        f"{name} is dominated: {arm.dominated_by} costs no more and passes no less."
        for name, arm in arms.items()
        if arm.dominated_by
    ]
    notes += [
        f"{each.arm} against {each.against}: {each.wins:,} wins, {each.ties:,} ties, {each.losses:,} losses"
        + ("." if each.elo is None else f" ({each.elo:+.0f} Elo).")
        for each in ranking.head_to_head
    ]
    positions = [f"{name} {arm.mean_position:.1f}" for name, arm in arms.items() if arm.mean_position]
    print_notes(
        [
            *notes,
            f"Mean position across segments: {', '.join(positions)}." if positions else None,
            *_remarks(ranking, stated),
        ]
    )
    spans = [
        [span.arm, f"{span.start:,}", "any" if span.to is None else f"{span.to:,}"]
        for span in ranking.cheapest
    ]
    print_table(["cheapest per pass", "from tasks a month", "to"], spans[:_MOST_ROWS])
    print_notes([f"--json lists all {len(spans):,} ranges." if len(spans) > _MOST_ROWS else None])
    for name, arm in arms.items():
        if stated.arms[name].offer:  # a recorded cost has nothing to itemise
            _bill(name, arm, currency, stated)


def show_sweep(sweep: Sweep) -> None:
    print_paragraph(sweep.summary, bold=True)
    stride = -(-len(sweep.points) // (_MOST_ROWS - 8))
    shown = [
        point
        for point in sweep.points
        if len(sweep.points) <= _MOST_ROWS
        or point.n <= 8
        or point.n % stride == 0
        or point.n in (sweep.best_n, len(sweep.points))
    ]
    print_table(
        ["n", "Pass@1", "oracle", "delivered", "charge per pass", "per extra pass", "time, p95"],
        [
            [
                f"{point.n}{' (best)' if point.n == sweep.best_n else ''}",
                *(_rate(figure, bare=True) for figure in (point.pass_at_1, point.oracle)),
                _rate(point.delivered),
                _money(point.charge_per_pass, sweep.currency, point, bare=True),
                _step(point, sweep.currency),
                NONE if point.seconds.p95 is None else duration(point.seconds.p95),
            ]
            for point in shown
        ],
    )
    say("\n█ delivered  ░ in the pool, but not delivered")
    for point in shown:
        delivered, held = (round(_BAR * value_of(figure)) for figure in (point.delivered, point.oracle))
        say(f"{point.n:>5} {'█' * delivered + '░' * (held - delivered):<{_BAR}}|")
    sampled = "Larger pools rest on a seeded sample of draws, within 0.3 points."
    thinned = (
        f"--json lists all {len(sweep.points):,} sizes; an extra pass is priced against the size just below."
    )
    print_notes(
        [
            sampled if any(point.sampled for point in shown) else None,
            thinned if len(shown) < len(sweep.points) else None,
        ]
    )


def _arms(result: Result) -> None:
    arms, currency = result.arms, result.currency
    print_table(
        ["arm", "n", "tasks", "delivered", "charge per pass", "total cost a task", "time, p95", "limits"],
        [
            [
                _marked(name, arm),
                str(arm.n),
                f"{arm.tasks:,}" if arm.tasks else NONE,
                _rate(arm.delivered) if arm.deployable else "not deployable",
                _money(arm.charge_per_pass, currency, arm),
                _money(arm.total_cost, currency, arm, bare=True) if arm.total_cost else NONE,
                NONE
                if arm.seconds.p95 is None
                else duration(arm.seconds.p95) + " derived" * arm.seconds.derived,
                next(
                    (status for status in ("missed", "unclear", "met") if status in arm.limits.values()), NONE
                ),
            ]
            for name, arm in arms.items()
        ],
    )
    _diagnostics(arms, currency)
    if any(arm.tasks for arm in arms.values()):
        level = stated_percent(result.confidence)
        say(f"\nRanges are {level} intervals. Only the delivered rate can be bought.", dim=True)


def _diagnostics(arms: Mapping[str, ArmResult], currency: str) -> None:
    graded = any(arm.mean_score for arm in arms.values())
    print_table(
        [
            "diagnostics",
            "Pass@1",
            "oracle pass@N",
            "pass^N",
            "abstained",
            "unused passes",
            "charge",
            "mean score",
            "Bayes@N",
        ],
        [
            [
                name,
                _rate(arm.pass_at_1),
                _rate(arm.oracle) if arm.n > 1 else NONE,
                _rate(arm.pass_all, bare=True) if arm.n > 1 else NONE,
                count(arm.outcomes.abstained) if arm.outcomes and arm.outcomes.abstained else NONE,
                count(arm.unused_passes) if arm.unused_passes else NONE,
                NONE if arm.charge is None else exact_money(arm.charge, currency),
                f"{value_of(arm.mean_score):.3f}" if arm.mean_score else NONE,
                f"{arm.bayes.mu:.3f} ({arm.bayes.low:.3f}–{arm.bayes.high:.3f}), rank {arm.bayes.rank or NONE}"
                if graded and arm.bayes
                else NONE,
            ]
            for name, arm in arms.items()
        ],
    )


def _remarks(result: Result, stated: Worksheet | None) -> Iterable[str | None]:
    unknown: dict[str, list[str]] = {}
    for name, arm in result.arms.items():
        yield arm.diagnosis
        if arm.charge_unknown:
            unknown.setdefault(arm.charge_unknown, []).append(name)
        if arm.sampled:
            yield f"The figures of {name} rest on a seeded sample of draws, within 0.3 points."
        if arm.repeats:
            rates = arm.repeats.rates
            yield (
                f"Over {len(rates)} repeats {name} delivers {percent(min(rates))} to {percent(max(rates))}; "
                f"{percent(arm.repeats.unstable, 0)} of tasks change their outcome."
            )
        if stated and (claim := stated.arms[name].claim) and claim.metric != "delivered":
            yield f"The claim for {name} is {claim.value:g} ({claim.metric}), which is not a delivered rate."
    yield from (
        f"No charge for {', '.join(names)}: {reason[0].lower()}{reason[1:]}"
        for reason, names in unknown.items()
    )


def _segments(arms: Mapping[str, ArmResult]) -> None:
    having = {name: arm.segments for name, arm in arms.items() if arm.segments}
    sizes = {name: segment.tasks for segments in having.values() for name, segment in segments.items()}
    rows = [
        [
            name,
            f"{tasks:,}",
            *(_rate(own[name].delivered, bare=True) if name in own else NONE for own in having.values()),
        ]
        for name, tasks in sizes.items()
    ]
    print_table(["delivered by segment", "tasks", *having], rows)


def _bill(name: str, arm: ArmResult, currency: str, stated: Worksheet) -> None:
    offer = stated.offers.get(stated.arms[name].offer or "")
    theirs = (offer and offer.currency) or currency
    rows = [
        [
            item.name + " (our own cost)" * item.internal,
            *(f"{units:,.4f}".rstrip("0").rstrip(".") for units in (item.quantity, item.billed)),
            stated_money(item.price, currency if item.exchange == 1 else theirs)
            + (f" per {item.per:,.10g}" if item.per != 1 else "")
            + (f" × {item.exchange:g}" if item.exchange != 1 else ""),
            exact_money(cents(item.amount), currency),
        ]
        for item in arm.bill
    ]
    if rows:
        total = arm.monthly_bill or 0
        rounding = rounding_gap(total, (item.amount for item in arm.bill))
        rows += [["rounding", "", "", "", exact_money(rounding, currency)]] if rounding else []
        rows.append(["total", "", "", "", exact_money(cents(total), currency)])
    print_table([f"a month of {_marked(name, arm)}", "used", "billed", "price", "amount"], rows)


def _marked(name: str, arm: ArmResult) -> str:
    return name if arm.basis == "measured" else f"{name} ({arm.basis})"


def _by_rank(arm: ArmResult) -> tuple[bool, float]:
    return arm.rank is None, value_of(arm.charge_per_pass)


def _tie(arm: ArmResult) -> str:
    if not arm.to_tie:
        return NONE
    ways = [f"{percent(arm.to_tie.pass_rate)} delivered"] if arm.to_tie.pass_rate else []
    ways += (
        [f"{percent(arm.to_tie.price_factor)} of its price"] if arm.to_tie.price_factor is not None else []
    )
    return " or ".join(ways) or "out of reach"


def _step(point: Point, currency: str) -> str:
    if not point.gain or point.charge is None:
        return NONE
    if not (each := point.charge_per_extra_pass) or each.value is None:
        return (
            "gain too small" if point.step_too_small else "no gain" if value_of(point.gain) <= 0 else "free"
        )
    return amount(each, currency) + (" or far more" if each.high is None else "")


def _rate(figure: Estimate | None, *, bare: bool = False) -> str:
    if not figure:
        return NONE
    cell = rate_cell(figure, 1 if bare else rate_places([figure]))
    return cell.text if bare else in_words(cell)


def _money(figure: Estimate | None, currency: str, arm: ArmResult, *, bare: bool = False) -> str:
    if not arm.deployable or (figure and figure.value is None):
        return "no passes" if arm.deployable else NONE
    cell = money_cell(figure, currency)
    return cell.text if bare else in_words(cell)
