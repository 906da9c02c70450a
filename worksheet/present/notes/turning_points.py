"""What would change the answer: the nearest failure cost, volume, price or limit at which another option wins."""

from collections.abc import Iterator, Sequence

from worksheet import display
from worksheet.decision.budget import misses_a_stated_limit
from worksheet.decision.goals import goal_figure
from worksheet.present.content import Note, Topic, topic
from worksheet.present.figures.costs import Period
from worksheet.present.figures.key_figures import Spotlight
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import break_even, by_failure_cost, failure_cost_scope, money_range, named
from worksheet.present.rounding import printed_rate, significant
from worksheet.present.spans import Neighbours, neighbours
from worksheet.records import replace
from worksheet.schema.result import ArmResult, Result, Span, value_of

_TITLE = "What would change the answer"
_MOST_LINES = 3
_FARTHEST = 20  # times larger or smaller, past which a change is no risk to the decision
_NARROWEST = 1.05  # the top of a band of volumes, over its bottom
_NO_FAILURE_COST = Note("No other option wins, whatever a failure costs.")
_NO_VOLUME = Note("It stays best at any volume.")


def turning_points(spot: Spotlight, by_volume: Sequence[Span]) -> list[Topic]:
    """Up to three lines, each naming the option that would then be best."""
    lines = [*_failure_costs(spot), *_volumes(spot, by_volume), *_lower_floor(spot), *_price_cut(spot)]
    changes = [line for line in lines if line and line not in (_NO_FAILURE_COST, _NO_VOLUME)]
    changes.sort(key=lambda line: line.optional)  # Those that are established come first.
    return topic(_TITLE, changes[:_MOST_LINES] or lines)


def _would_win(name: str, condition: str) -> Note:
    return Note(f"{condition}.", f"{named(name)},")


def every_failure_cost(result: Result) -> Note | None:
    """The option with the lowest all-in cost at each cost of a failure."""
    if len(result.by_failure_cost) < 2:
        return None
    text = by_failure_cost(result.by_failure_cost, result.currency, 12)
    return Note(f"{text}.", f"Lowest all-in cost{failure_cost_scope(result.arms.values())}:")


def _own_span(spans: Sequence[Span], name: str, here: float) -> Neighbours:
    """The spans around `here`, if the named option is the best there."""
    around = neighbours(spans, here)
    if around.own and around.own.arm == name:
        return around
    return Neighbours()


def _failure_costs(spot: Spotlight) -> Iterator[Note | None]:
    budget, result = spot.stated.budget, spot.result
    if budget.effective_goal is None:
        yield every_failure_cost(result)
    if budget.effective_goal != "lowest-total-cost" or budget.failure_cost is None or len(result.arms) < 2:
        return
    spans = (result.money and result.money.by_failure_cost) or result.by_failure_cost
    below, own, above = _own_span(spans, spot.name, float(budget.failure_cost))
    # With no other cost for giving no answer, a pass must cost less than the failure that it spares.
    charge = spot.option.charge_per_pass
    if own and budget.abstention_cost is None and own.start < value_of(charge) < budget.failure_cost:
        below = None
        if value_of(charge) * _FARTHEST >= budget.failure_cost:
            condition = f"if a failure costs under {money_range(charge, result.currency)}"
            yield _would_win("Doing nothing", condition)
    if own and not own.start and not above:
        yield _NO_FAILURE_COST
    for rival, ending, side in ((below, below, "under"), (above, own, "over")):
        if rival and ending and not misses_a_stated_limit(result.arms[rival.arm]):
            note = _would_win(rival.arm, f"if a failure costs {side} {break_even(ending, result.currency)}")
            yield replace(note, optional=ending.to_high is None)


def _volumes(spot: Spotlight, spans: Sequence[Span]) -> Iterator[Note]:
    volume = spot.stated.workflow.volume
    if not volume or not spot.period.months:
        return
    below, own, above = _own_span(spans, spot.name, volume)
    if own and below and own.start >= volume / _FARTHEST and _is_wide(below):
        yield _would_win(below.arm, _volumes_of(below, spot.period, volume))
    if above and above.start <= volume * _FARTHEST and _is_wide(above):
        yield _would_win(above.arm, _volumes_of(above, spot.period, volume))
    if own and own.to is None and not below and len(spot.result.arms) > 1:
        yield _NO_VOLUME


def _is_wide(span: Span) -> bool:
    """Nobody can forecast a volume closely enough to aim at a narrow band."""
    return span.to is None or span.to >= span.start * _NARROWEST


def _volumes_of(span: Span, period: Period, volume: float) -> str:
    """Both ends, since a rival that wins just below some volume need not win far below it."""

    def mean(start: float) -> float:
        """Under growth a span starts at a first month's volume, and the page speaks of the average month."""
        return significant(start * period.tasks / volume, 2)

    def tasks(start: float) -> str:
        return f"{task_noun(period.stated).count(mean(start))} {period.label_words}"

    if span.to is None:
        return f"above about {tasks(span.start)}"
    if span.start <= 1:
        return f"below about {tasks(span.to + 1)}"
    if mean(span.start) == mean(span.to):
        return f"at about {tasks(span.to)}"
    return f"from about {display.count(mean(span.start))} to {tasks(span.to)}"


def _lower_floor(spot: Spotlight) -> Iterator[Note]:
    """The cheapest option that only the success floor rules out."""
    goal = spot.stated.budget.effective_goal
    if goal not in ("lowest-charge-per-pass", "lowest-total-cost"):
        return

    def cost(option: ArmResult) -> float:
        return value_of(goal_figure(option, goal))

    for name, option in sorted(spot.result.arms.items(), key=lambda item: cost(item[1])):
        unmet = [limit for limit, status in option.limits.items() if status != "met"]
        least = option.delivered and printed_rate(option.delivered).low
        if least and unmet == ["min_success"] and 0 < cost(option) < cost(spot.option):
            yield _would_win(name, f"if about {least} passing were enough")
            return


def _price_cut(spot: Spotlight) -> Iterator[Note]:
    """The rival that needs the smallest cut."""
    factors = {}
    for name, option in spot.result.arms.items():
        factor = option.to_tie and option.to_tie.price_factor
        if factor and factor < 1 and not misses_a_stated_limit(option):
            factors[name] = factor
    if factors and spot.option.to_tie is None:
        name = max(factors, key=lambda name: factors[name])
        yield _would_win(name, f"if its prices were {display.percent(1 - factors[name], 0)} lower")
