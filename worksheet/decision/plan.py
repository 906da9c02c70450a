"""The plan to approve before anything runs: the tasks, what they can show, their cost and their worth."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worksheet.decision.aims import Aims, Need, too_many_attempts
from worksheet.decision.more_tasks import fewest_enough
from worksheet.decision.outlook import Forecast, Outlook, units_behind
from worksheet.decision.sizing import Sizing, label_variance
from worksheet.decision.spend import spend_on
from worksheet.decision.worth import Challenger, Known, stake_of, worth_of
from worksheet.engine.arrangement import Arrangement
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import tidy
from worksheet.runs import column_name
from worksheet.schema.result import Worth
from worksheet.schema.source import names_in
from worksheet.schema.views import Aim, Reach, Spend
from worksheet.schema.worksheet import Worksheet
from worksheet.stats.power import MAX_TASKS
from worksheet.stats.quantiles import z_quantile

_FEWEST_UNITS = 30  # below this, a result is warned of as too small
_USUAL_AUDIT_SHARE = 1 / 3  # the cheapest where a label costs about ten times a task
_LEAST_AUDIT_SHARE = 0.1


@dataclass(frozen=True)
class Planner:
    """Works out the figures of a `Plan`, under the same names. `is_audited` where a model grades."""

    stated: Worksheet
    arms: list[EstimatedArm]
    is_audited: bool = False

    @cached_property
    def outlook(self) -> Outlook:
        """By name, so that the order of the arms in the worksheet plays no part."""
        deployable = [arm for arm in self.arms if arm.figures.deployable]
        return Outlook(self.stated, sorted(deployable, key=lambda arm: arm.name))

    @cached_property
    def aims(self) -> Aims:
        """What has to be shown."""
        return Aims(self.outlook)

    @cached_property
    def sizing(self) -> Sizing:
        """The chances of showing it."""
        return Sizing(self.outlook, self._audit_share() if self.is_audited else None)

    @cached_property
    def tasks_for_verdict(self) -> int | None:
        """None where there is no goal, a figure is unknown, nothing is open, or no feasible number would do."""
        needs = self.aims.verdict
        tasks = self.sizing.tasks_for(needs) if needs else None
        return tasks and max(tasks, math.ceil(_FEWEST_UNITS * self.sizing.tasks_per_unit))

    @cached_property
    def tasks_for_gain(self) -> int | None:
        """None for a lone arm that is only held to a floor."""
        if len(self.arms) == 1 and self.stated.budget.min_success:
            return None
        return self.sizing.tasks_for([[self.aims.gain(self.stated.uncertainty.min_gain)]], MAX_TASKS)

    @cached_property
    def tasks_for_gain_range(self) -> tuple[int, int] | None:
        """From arms that disagree as little as they can, if nothing says how often they do."""
        uncertainty = self.stated.uncertainty
        if uncertainty.disagreement or self.pilot or not self.tasks_for_gain:
            return None
        rates = [self.outlook.rate(arm) for arm in self.aims.hardest_pair or ()]
        least = self.aims.gain_with(uncertainty.min_gain, max(rates, default=0) - min(rates, default=0))
        fewest = self.sizing.tasks_for([[least]], MAX_TASKS)
        return (min(fewest, self.tasks_for_gain), self.tasks_for_gain) if fewest else None

    @cached_property
    def tasks_for_success(self) -> int | None:
        """To show the floor alone."""
        return self.sizing.tasks_for([[self.aims.floor]], MAX_TASKS) if self.aims.floor else None

    @property
    def sized_for(self) -> Aim:
        """The verdict wherever it can be planned for."""
        return "verdict" if self.tasks_for_verdict else "gain"

    @property
    def expected(self) -> str | None:
        """The likely winner."""
        return self.aims.hopeful[0].name if self.aims.verdict is not None and self.aims.hopeful else None

    @property
    def tasks_needed(self) -> int | None:
        """For the verdict, or else for the harder of the gain and the floor."""
        others = filter(None, (self.tasks_for_gain, self.tasks_for_success))
        return self.tasks_for_verdict or max(others, default=None)

    @property
    def tasks_planned(self) -> int | None:
        """As the worksheet states them."""
        return self.stated.uncertainty.tasks

    @cached_property
    def tasks_affordable(self) -> int | None:
        """None with no limit on the spend, with an arm that has no price, or if tasks cost nothing."""
        most = self.stated.uncertainty.spend
        if most is None or self._cost_of(1) is None:
            return None
        too_many = fewest_enough(lambda tasks: (self._cost_of(tasks) or 0) > float(most), MAX_TASKS)
        return None if too_many is None else too_many - 1

    @cached_property
    def affordable(self) -> Reach | None:
        """What the most that may be spent can show."""
        return self._reach(self.tasks_affordable)

    @cached_property
    def request(self) -> Reach | None:
        """The tasks planned, or else those needed as far as they can be afforded."""
        tasks = self.tasks_needed
        if self.tasks_affordable:
            tasks = min(tasks or self.tasks_affordable, self.tasks_affordable)
        return self._reach(self.tasks_planned or tasks)

    @property
    def detectable_gain(self) -> float | None:
        """By the tasks requested."""
        return self.request.detectable_gain if self.request else None

    @property
    def disagreement(self) -> float:
        """Between the two arms that disagree the most."""
        return tidy(self.aims.disagreement(self.stated.uncertainty.min_gain))

    @property
    def pilot(self) -> bool:
        """Whether any arm was measured."""
        return any(arm.values for arm in self.arms)

    @property
    def curve(self) -> list[tuple[int, float]]:
        """The detectable gain at a spread of counts."""
        gains = {tasks: self.sizing.detectable_gain(self.aims.gain, tasks) for tasks in self._counts}
        return [(tasks, gain) for tasks, gain in gains.items() if gain]

    @property
    def chances(self) -> list[tuple[int, float]]:
        """The chance of the verdict at the same counts."""
        if not self.tasks_for_verdict:
            return []
        return [(tasks, round(self.sizing.chance(self._needs, tasks), 4)) for tasks in self._counts]

    @cached_property
    def spend(self) -> Spend | None:
        """On the tasks requested."""
        return self._spend_on(self.request.tasks) if self.request else None

    @cached_property
    def tasks_by_segment(self) -> dict[str, int]:
        """In the shares of real work or, since the count rests on its weights, in those of a pilot."""
        shares: dict[str, float] = dict(self.stated.workflow.mix)
        if not (shares and self.request):
            return {}
        if piloted := next((arm.figures.segments for arm in self.outlook.arms if arm.values), None):
            shares = {name: segment.tasks for name, segment in piloted.items()}
        ends = np.cumsum(list(shares.values())) / sum(shares.values()) * self.request.tasks
        return dict(zip(shares, np.diff(ends.round(), prepend=0).astype(int).tolist(), strict=True))

    @cached_property
    def worth(self) -> Worth | None:
        """Of the request, against choosing the likely winner without it."""
        outlook, goal = self.outlook, self.stated.budget.effective_goal
        if not (goal and self.expected and self.request):
            return None
        favourite, rivals = self.aims.hopeful[0], []
        for arm in outlook.arms:
            if arm is not favourite and outlook.rate(arm) and not too_many_attempts(arm):
                behind = outlook.badness(arm, goal).less(outlook.badness(favourite, goal))
                room = [self._known(margin.figure, arm) for margin in self.aims.room_in_limits(arm)]
                rivals.append(Challenger(self._known(behind, arm, favourite), room))
        stake, z = stake_of(favourite, self.stated), z_quantile(self.stated.uncertainty.confidence)
        return worth_of(rivals, stake, z, self.request.tasks, self._cost_of) if stake else None

    @property
    def columns(self) -> list[str]:
        """Those that the run table will need."""
        return _columns(self.stated, self.arms)

    @cached_property
    def run(self) -> list[EstimatedArm]:
        """The arms that the evaluation runs, diagnostics too."""
        return list(filter(self.outlook.is_run, self.arms))

    @cached_property
    def _needs(self) -> list[Need]:
        if self.tasks_for_verdict and self.aims.verdict:
            return self.aims.verdict
        if self.aims.floor and self.tasks_needed == self.tasks_for_success:
            return [[self.aims.floor]]
        return [[self.aims.gain(self.stated.uncertainty.min_gain)]]

    @cached_property
    def _counts(self) -> list[int]:
        marked = [count for count in (self.request and self.request.tasks, self.tasks_needed) if count]
        fewest, most = min(marked, default=100), max(marked, default=100)
        spread = np.geomspace(max(fewest / 8, 10), max(most * 4, 50), 16).round().astype(int)
        return sorted({*spread.tolist(), *marked})

    def _reach(self, tasks: int | None) -> Reach | None:
        if not tasks:
            return None
        chance = round(self.sizing.chance(self._needs, tasks), 4) if self.tasks_needed else None
        gain = self.sizing.detectable_gain(self.aims.gain, tasks)
        return Reach(tasks=tasks, chance=chance, detectable_gain=gain)

    def _known(self, figure: Forecast, *arms: EstimatedArm) -> Known:
        tasks = min(map(units_behind, arms)) * self.sizing.tasks_per_unit
        return Known(figure.value, self.outlook.standard_error(figure), tasks)

    def _spend_on(self, tasks: int) -> Spend:
        return spend_on(self.run, self.stated, tasks, self.sizing.labels_each(tasks) * self._audited_arms)

    def _cost_of(self, tasks: int) -> float | None:
        return self._spend_on(tasks).priced

    @cached_property
    def _audited_arms(self) -> int:
        """Two offers for the same answers share their labels."""
        outlook = self.outlook
        return len({outlook.answers_of[arm] for arm in outlook.arms if outlook.is_run(arm)})

    def _audit_share(self) -> float:
        """The share that gives a rate's precision for the least money: Neyman's rule for double sampling."""
        outlook, label_cost = self.outlook, self.stated.uncertainty.audit_cost
        spend = spend_on(self.run, self.stated, 1)
        if label_cost is None or spend.priced is None:
            return _USUAL_AUDIT_SHARE
        of_label = label_variance(outlook)
        of_task = max((outlook.rate(arm) * (1 - outlook.rate(arm)) for arm in outlook.arms), default=0)
        if of_task <= of_label or not (label_cost and self._audited_arms):
            return 1.0
        task_cost = (spend.priced - spend.fees) / self._audited_arms / (self.stated.uncertainty.holdout or 1)
        share = math.sqrt(of_label / (of_task - of_label) * max(task_cost, 0) / float(label_cost))
        return min(max(share, _LEAST_AUDIT_SHARE), 1.0)


def _columns(stated: Worksheet, arms: list[EstimatedArm]) -> list[str]:
    wanted = {
        "task": True,
        "system": any(arm.system for arm in stated.arms.values()),
        "attempt": any(arm.n > 1 for arm in stated.arms.values()),
        "stage": any(arm.selector and arm.selector.by in ("model", "human") for arm in stated.arms.values()),
        "segment": bool(stated.workflow.mix),
        "status": True,
        "passed": True,
        "grade": bool(stated.success.rubric),
    }
    columns = [column for column, needed in wanted.items() if needed]
    for arm in arms:
        arrangement = Arrangement.of(arm.name, stated.arms[arm.name], stated.workflow.delivers)
        signal = "selected" if arrangement.to_people else arrangement.column
        columns += filter(None, (signal, arrangement.selector.weight))
        for line in arm.tariff.lines:
            if line.each == "resolution" and not (line.where or line.billed):
                columns.append("vendor_outcome")
            columns += line.where
            if line.meter:
                columns.append("input_tokens" if line.meter == "uncached_tokens" else line.meter)
    theirs = {column_name(ours): name for ours, name in stated.runs.columns.items()} if stated.runs else {}
    ours = dict.fromkeys(map(column_name, [*columns, "seconds"]))
    return [name for column in ours for name in names_in(theirs.get(column, column))]
