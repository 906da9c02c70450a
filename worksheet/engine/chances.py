"""From an arm's set-up to the chance of each ending, and of each piece of work being paid for."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from worksheet.engine.attempts import at_rows
from worksheet.engine.ledger import Exposure, Ledger
from worksheet.engine.pools import Rules, Spending
from worksheet.engine.setup import Setup
from worksheet.engine.tally import Tally, tally
from worksheet.findings import WorksheetError
from worksheet.pricing.meters import row_units
from worksheet.runs import Table
from worksheet.stats.arrays import Floats


@dataclass(frozen=True)
class Endings:
    """Chances, per group."""

    selected: Floats
    passed: Floats
    abstained: Floats
    abstained_holding: Floats  # though the pool held a pass


def play_arm(setup: Setup, ledger: Ledger, sizes: list[int]) -> list[Tally]:
    attempts, budget = setup.attempts, setup.sheet.stated.budget
    timed = attempts.table.has("seconds")
    rules = Rules(
        policy=setup.policy,
        slots=setup.slots(sizes[-1]),
        sizes=attempts.sizes,
        signal=setup.signal,
        passed=attempts.passed == 1,
        seconds=ledger.amounts(lambda table: table.numbers("seconds")) if timed else None,
        elapsed=_elapsed(setup),
        max_seconds=budget.max_seconds,
        spending=_spending(setup, ledger),
    )
    reads_answers = any(line.each == "answer" and (line.where or line.meter) for line in setup.tariff.lines)
    return tally(
        attempts,
        rules,
        sizes,
        ordered=setup.ordered,
        cache_matters=bool(rules.spending and setup.tariff.offer and ledger.cache),
        tracks_answers=reads_answers or bool(np.isnan(attempts.passed).any()),
    )


def endings(played: Tally, oracle: Floats) -> Endings:
    """Weigh pools with and without a pass by their exact chances, so that no sample can beat the oracle."""
    held = played.held / played.draws
    oracle = np.where(np.isnan(oracle), held, oracle)

    def given(part: Floats, whole: Floats) -> Floats:
        overall = part.sum() / whole.sum() if whole.any() else 0.0  # for a group that drew no such pool
        shares: Floats = np.divide(part, whole, out=np.full(len(part), overall), where=whole > 0).round(13)
        return shares

    holding = oracle * given(played.abstained_holding, played.held)
    empty = (1 - oracle) * given(played.abstained - played.abstained_holding, played.draws - played.held)
    selected, passed = (oracle * given(part, played.held) for part in (played.selected, played.passed))
    return Endings(selected, passed, holding + empty, holding)


def exposure(setup: Setup, played: Tally) -> Exposure:
    attempts, wanted = setup.attempts, setup.wanted(played.n)
    drawn_share = np.minimum(wanted / np.maximum(attempts.sizes, 1), 1.0)
    if setup.policy.stops:
        opens, follows = (made / played.draws[attempts.group] for made in (played.opened, played.followed))
        return Exposure(opens, follows, attempts.by_cell(opens), drawn_share)
    # With no early stop the chances need no sample: every attempt is as likely to be drawn as any other.
    reached = drawn_share > 0
    opens, made = (
        attempts.for_candidates(reached / np.maximum(attempts.sizes, 1)),
        attempts.for_candidates(drawn_share),
    )
    if (as_recorded := reached & (setup.ordered | (attempts.sizes <= wanted))).any():
        recorded = attempts.for_candidates(as_recorded)
        np.copyto(opens, attempts.position == 0, where=recorded)
        np.copyto(made, setup.in_play(played.n), where=recorded)
    return Exposure(opens, np.subtract(made, opens, out=made), reached.astype(float), drawn_share)


def refuse_unscored(setup: Setup, played: Tally, exposed: Exposure) -> None:
    """An answer that could be delivered must have a verdict; so must every one that a rule reads it on."""
    attempts = setup.attempts
    if not (blank := np.isnan(attempts.passed)).any():
        return
    reads_verdicts = setup.policy.column == "passed"
    needed = exposed.made if reads_verdicts else played.returned > 0
    if (blank & needed).any():
        message = (
            "An answer to task {task} has no `passed`, and an arm could deliver it. "
            "Score it, or give it a `status` such as `error` to count it as a failure."
        )
        raise WorksheetError(at_rows(attempts.table, "unscored", message, attempts.rows[blank & needed]))


def _elapsed(setup: Setup) -> Floats | None:
    attempts = setup.attempts
    if not attempts.table.has("elapsed"):
        return None
    own, starts = attempts.numbers("elapsed"), attempts.starts[:, 0]
    longest = np.fmax.reduceat(own, starts)
    if setup.policy.sequential:
        # Values that differ are running totals or each attempt's own; an escalation's come from separate runs.
        in_turn = attempts.by_group(own if setup.arm.escalates else attempts.numbers("seconds"))
        np.fmax(longest, in_turn, out=longest, where=np.fmin.reduceat(own, starts) < longest)
    rows, cells = setup.work.for_pools
    np.fmax.at(longest, cells // attempts.sizes.shape[1], attempts.table.numbers("elapsed")[rows])
    return longest


def _spending(setup: Setup, ledger: Ledger) -> Spending | None:
    limit, tariff = setup.sheet.stated.budget.max_charge_per_task, setup.tariff
    if limit is None:
        return None

    def on_rows(each: str, table: Table) -> Floats:
        charges: Floats = np.zeros(len(table)) + tariff.list_price(
            each, lambda at: row_units(tariff.lines[at], table)
        )
        return charges

    return Spending(
        work=ledger.amounts(partial(on_rows, "call")),
        per_answer=setup.attempts.take(on_rows("answer", setup.attempts.table)),
        per_task=tariff.list_price("task") + tariff.list_price("batch") / len(setup.tasks),
        per_pass=tariff.list_price("pass"),
        limit=float(limit),
    )
