"""The plan to approve before anything runs: the tasks, what they can show, their cost and their worth."""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct

from worksheet.decision.aims import Aims, Need, too_many_attempts
from worksheet.decision.more_tasks import fewest_enough
from worksheet.decision.outlook import Forecast, Outlook, units_behind
from worksheet.decision.plan_columns import columns_to_record
from worksheet.decision.sizing import Sizing, label_variance
from worksheet.decision.spend import spend_on
from worksheet.decision.worth import Challenger, Known, stake_of, worth_of
from worksheet.estimate.estimated_arm import EstimatedArm
from worksheet.estimate.rounding import tidy
from worksheet.schema.result import Worth
from worksheet.schema.spend import Spend
from worksheet.schema.views import Aim, Reach
from worksheet.schema.worksheet import Worksheet
from worksheet.stats.power import MAX_TASKS
from worksheet.stats.quantiles import z_quantile

_FEWEST_UNITS = 30  # below this, a result is warned of as too small
_USUAL_AUDIT_SHARE = 1 / 3  # the cheapest where a label costs about ten times a task
_LEAST_AUDIT_SHARE = 0.1


class Planner(Struct, frozen=True, dict=True):
    """Works out the figures of a `Plan`, under the same names. `is_audited` where a model grades."""

    stated: Worksheet
    arms: list[EstimatedArm]
    is_audited: bool = False

    @cached_property
    def outlook(self) -> Outlook:
        """What is expected of the arms. They are sorted by name, so their order in the worksheet plays no part."""
        deployable = [arm for arm in self.arms if arm.figures.deployable]
        return Outlook(self.stated, sorted(deployable, key=lambda arm: arm.name))

    @cached_property
    def aims(self) -> Aims:
        """What has to be shown."""
        return Aims(self.outlook)

    @cached_property
    def sizing(self) -> Sizing:
        """The chance that each number of tasks shows it."""
        if self.is_audited:
            return Sizing(self.outlook, self._audit_share())
        return Sizing(self.outlook)

    @cached_property
    def tasks_for_verdict(self) -> int | None:
        """The tasks that give a verdict.

        None where there is no goal, a figure is unknown, nothing is open, or no feasible number would do.
        """
        if not self.aims.verdict:
            return None
        tasks = self.sizing.tasks_for(self.aims.verdict)
        if not tasks:
            return None
        return max(tasks, math.ceil(_FEWEST_UNITS * self.sizing.tasks_per_unit))

    @cached_property
    def tasks_for_gain(self) -> int | None:
        """The tasks that show `min_gain`; None for a lone arm that is only held to a floor."""
        if len(self.arms) == 1 and self.stated.budget.min_success:
            return None
        return self.sizing.tasks_for([[self.aims.gain(self.stated.uncertainty.min_gain)]], MAX_TASKS)

    @cached_property
    def tasks_for_gain_range(self) -> tuple[int, int] | None:
        """The fewest and the most tasks for that gain, if nothing says how often the arms disagree."""
        uncertainty = self.stated.uncertainty
        if uncertainty.disagreement or self.pilot or not self.tasks_for_gain:
            return None
        rates = [self.outlook.rate(arm) for arm in self.aims.hardest_pair or ()]
        least = self.aims.gain_with(uncertainty.min_gain, max(rates, default=0) - min(rates, default=0))
        fewest = self.sizing.tasks_for([[least]], MAX_TASKS)
        if not fewest:
            return None
        return min(fewest, self.tasks_for_gain), self.tasks_for_gain

    @cached_property
    def tasks_for_success(self) -> int | None:
        """The tasks that show `min_success` to be met."""
        if not self.aims.floor:
            return None
        return self.sizing.tasks_for([[self.aims.floor]], MAX_TASKS)

    @property
    def sized_for(self) -> Aim:
        """What the count is for, which is the verdict wherever that can be planned for."""
        return "verdict" if self.tasks_for_verdict else "gain"

    @property
    def expected(self) -> str | None:
        """The likely winner."""
        if self.aims.verdict is None or not self.aims.hopeful:
            return None
        return self.aims.hopeful[0].name

    @property
    def tasks_needed(self) -> int | None:
        """The tasks for the verdict, or else for the harder of the gain and the floor."""
        others = filter(None, (self.tasks_for_gain, self.tasks_for_success))
        return self.tasks_for_verdict or max(others, default=None)

    @property
    def tasks_planned(self) -> int | None:
        """The tasks that the worksheet states."""
        return self.stated.uncertainty.tasks

    @cached_property
    def tasks_affordable(self) -> int | None:
        """The most tasks that `spend` buys; None with no limit, an arm with no price, or free tasks."""
        most = self.stated.uncertainty.spend
        if most is None or self._cost_of(1) is None:
            return None
        too_many = fewest_enough(lambda tasks: (self._cost_of(tasks) or 0) > float(most), MAX_TASKS)
        if too_many is None:
            return None
        return too_many - 1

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
        """The smallest gain that the requested tasks can show."""
        return self.request.detectable_gain if self.request else None

    @property
    def disagreement(self) -> float:
        """The share of tasks on which the two least alike arms disagree."""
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
        """What the requested tasks will cost."""
        return self._spend_on(self.request.tasks) if self.request else None

    @cached_property
    def tasks_by_segment(self) -> dict[str, int]:
        """The request shared out as real work is, or as a pilot was, since the count rests on its weights."""
        shares: dict[str, float] = dict(self.stated.workflow.mix)
        if not (shares and self.request):
            return {}
        if piloted := next((arm.figures.segments for arm in self.outlook.arms if arm.values), None):
            shares = {name: segment.tasks for name, segment in piloted.items()}
        ends = np.cumsum(list(shares.values())) / sum(shares.values()) * self.request.tasks
        return dict(zip(shares, np.diff(ends.round(), prepend=0).astype(int).tolist(), strict=True))

    @cached_property
    def worth(self) -> Worth | None:
        """What the request is worth, against choosing the likely winner without it."""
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
        if not stake:
            return None
        return worth_of(rivals, stake, z, self.request.tasks, self._cost_of)

    @property
    def columns(self) -> list[str]:
        """The columns that the run table will need."""
        return columns_to_record(self.stated, self.arms)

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
        chance = None
        if self.tasks_needed:
            chance = round(self.sizing.chance(self._needs, tasks), 4)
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
