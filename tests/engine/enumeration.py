"""The rules as the manual states them: one pool at a time, in plain Python."""

from collections import defaultdict
from fractions import Fraction
from itertools import permutations, product


def choose(pool, selector):
    """The returned candidate, or None."""
    rule, threshold = selector["rule"], selector.get("threshold")
    scored = [each for each in pool if each["selector_score"] is not None]
    if rule == "first":
        return pool[0]
    if rule == "fastest":
        return min(
            (each for each in pool if each["status"] == "ok"), key=lambda each: each["seconds"], default=None
        )
    if rule == "highest-score":
        best = max(scored, key=lambda each: each["selector_score"], default=None)
        return best if best and (threshold is None or best["selector_score"] >= threshold) else None
    if rule == "majority":
        weight = selector.get("weight")
        voters = [
            each for each in pool if each["answer"] is not None and (not weight or each[weight] is not None)
        ]
        votes = defaultdict(Fraction)
        for each in voters:
            votes[each["answer"]] += Fraction(str(each[weight])) if weight else 1
        return max(voters, key=lambda each: votes[each["answer"]], default=None)
    fallback = pool[-1] if selector.get("otherwise") == "last" else None
    return next((each for each in pool if accepted(each, selector)), fallback)


def accepted(candidate, selector):
    signal = candidate["passed" if selector["rule"] == "until-pass" else "selector_score"]
    return signal is not None and signal >= selector.get("threshold", 1)


def pools_of(attempts, arm, ordered):
    if "system" in arm:
        own = [[each for each in attempts if each["system"] == system] for system in arm["system"]]
        return list(product(*(each[:1] if ordered else each for each in own)))
    as_recorded = ordered or len(attempts) == arm["n"]
    return [attempts[: arm["n"]]] if as_recorded else list(permutations(attempts, arm["n"]))


def ending(pool, arm, budget):
    selector = arm["selector"]
    rule, returned, made = selector["rule"], choose(pool, selector), list(pool)
    sequential = arm.get("timing") == "sequential" or rule == "until-pass"
    if sequential and rule in ("first-accepted", "until-pass"):
        made = made[
            : next((place for place, each in enumerate(made, 1) if accepted(each, selector)), len(made))
        ]
    chooses = rule not in ("first", "fastest")
    charge = sum(Fraction(str(each["cost"])) + Fraction(str(each["check_cost"])) * chooses for each in made)
    times = [each["seconds"] + chooses for each in made]  # a check takes one second
    seconds = sum(times) if sequential else returned["seconds"] if returned and not chooses else max(times)
    selected, held = bool(returned and returned["passed"]), any(each["passed"] for each in pool)
    within = seconds <= budget.get("max_seconds", 1e9) and charge <= Fraction(
        str(budget.get("max_charge_per_task", 1e9))
    )
    return {
        "selected": selected,
        "passed": selected and within,
        "abstained": returned is None,
        "oracle": held,
        "pass_all": all(each["passed"] for each in pool),
        "charge": charge,
        "seconds": seconds,
    }


def totals(candidates, arm, budget, ordered):
    """Each figure as a mean over a task's draws and repeats, summed over tasks; and the times with their weights."""
    tasks = defaultdict(lambda: defaultdict(list))
    for each in candidates:
        tasks[each["task"]][each["repeat"]].append(each)
    sums, times = defaultdict(Fraction), []
    for repeats in tasks.values():
        for attempts in repeats.values():
            pools = pools_of(attempts, arm, ordered)
            weight = Fraction(1, len(pools) * len(repeats))
            for pool in pools:
                ended = ending(pool, arm, budget)
                times.append((ended.pop("seconds"), weight / len(tasks)))
                for name, value in ended.items():
                    sums[name] += weight * value
    return {name: float(value) for name, value in sums.items()}, sorted(times)


def percentile(times, share):
    reached = 0
    for seconds, weight in times:
        reached += weight
        if reached >= Fraction(str(share)):
            return seconds
    raise AssertionError("the weights do not sum to one")
