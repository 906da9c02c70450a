"""The three large figures about one option: what it costs, what it gains, and the worst plausible case."""

from msgspec import Struct

from worksheet import display
from worksheet.display import UNKNOWN
from worksheet.present.content import KeyFigure, joined
from worksheet.present.figures.bars import failures_at
from worksheet.present.figures.costs import Cost, Period, invoiced_share, over_term, scaled
from worksheet.present.figures.entries import money_entry, rate_entry
from worksheet.present.figures.prices import has_own_costs, quotes_a_batch
from worksheet.present.figures.rows import ALL_IN_COST, CHARGE_PER_PASS, delivered_label
from worksheet.present.nouns import task_noun
from worksheet.present.phrases import amount, named, rate, unless_measured
from worksheet.present.rounding import is_exact, printed_money, printed_rate, significant
from worksheet.records import replace
from worksheet.schema.result import ArmResult, Estimate, Result, value_of
from worksheet.schema.worksheet import Worksheet


class Spotlight(Struct, frozen=True):
    """The one option that a top block is about."""

    stated: Worksheet
    result: Result
    name: str

    @property
    def option(self) -> ArmResult:
        """Its figures."""
        return self.result.arms[self.name]

    @property
    def period(self) -> Period:
        """What its costs are counted over."""
        return Period.of(self.stated, [self.option])

    @property
    def rival(self) -> str | None:
        """What it is held against: today's way, else the baseline or the best other option."""
        money, today = self.result.money, self.stated.workflow.today
        if money and money.arm == self.name and money.against:
            return money.against
        others = {
            name: other for name, other in self.result.arms.items() if name != self.name and other.delivered
        }
        if today in others:
            return today
        return min(others, key=lambda name: _standing(others[name], self.stated), default=None)

    @property
    def rival_words(self) -> str:
        """The rival's name in a sentence."""
        if self.rival is None:
            return "doing nothing"
        if self.rival == self.stated.workflow.today:
            return "today"
        return named(self.rival)

    def request(self) -> str | None:
        """What approving it commits to: `a $184,000 bill over 24 months`."""
        option, currency = self.option, self.result.currency
        if cost := over_term(option, currency):
            if option.basis != "measured":
                return f"a bill of {cost.bill_text} {self.period.term_words}, as {option.basis}"
            return f"a bill of {_about(cost.bill)}{cost.bill_text} {self.period.term_words}"
        if quotes_a_batch(self.stated, self.name) and option.charge is not None:
            return f"a bill of {display.money(option.charge, currency)} for this batch alone"
        if option.charge_per_pass and option.charge_per_pass.value is not None:
            return f"{money_entry(option.charge_per_pass, currency).text} per pass"
        return None

    def delivery(self) -> str:
        """What it delivers, at what volume, and the cash of the first year where the term is longer."""
        option, term = self.option, self.option.term
        if option.delivered is None:
            return ""
        passing = rate_entry(option.delivered).text
        sentences = [f"It passes {passing} of {self._workload()}{unless_measured(option)}."]
        if term and term.months > 12 and term.monthly_bills and value_of(term.bill):
            first_year = scaled(term.bill, sum(term.monthly_bills[:12]) / value_of(term.bill))
            bill = amount(first_year, self.result.currency)
            sentences.append(f"The first year’s bill is {_about(first_year)}{bill}.")
        if has_own_costs(self.stated, self.name):
            sentences.append("The bill includes our own costs.")
        return " ".join(sentences)

    def _workload(self) -> str:
        """`7,500 tickets a month`, or the least and the most where the volume changes."""
        term, noun = self.option.term, task_noun(self.stated)
        if term is None:
            return noun.many
        if not self.period.varies:
            return f"{self.period.volume} a month"
        least, most = round(min(term.monthly_tasks)), round(max(term.monthly_tasks))
        return f"{least:,} to {noun.count(most)} a month"

    def lead_over(self, name: str) -> float | None:
        """How much less it costs than another option in one period, all in, as the printed sums differ."""
        ours, theirs = self.period.cost(self.option), self.period.cost(self.result.arms[name])
        if not (ours and theirs and ours.all_in and theirs.all_in):
            return None
        return theirs.rounded_whole.less(ours.rounded_whole)

    def key_figures(self) -> list[KeyFigure]:
        """Cost, gain and worst case, in money wherever the worksheet allows."""
        return [self._cost(), self._gain(), self._worst()]

    def _cost(self) -> KeyFigure:
        option, period, currency = self.option, self.period, self.result.currency
        cost = period.cost(option)
        if cost and cost.all_in:
            parts = f"{cost.bill_text} bill, and the rest is {failures_at(self.stated)}"
            if cost.failures_text:
                parts = f"{cost.bill_text} bill, plus {cost.failures_text} of {failures_at(self.stated)}"
            all_in = money_entry(cost.all_in, currency).text
            return KeyFigure(f"{ALL_IN_COST} {period.label_words}", all_in, parts)
        if cost and period.months:
            aside = f"at {period.volume}; failures are not costed"
            return KeyFigure(f"Bill {period.label_words}", cost.bill_text, aside)
        if option.charge_per_pass:
            charge = money_entry(option.charge_per_pass, currency).text
            return KeyFigure(CHARGE_PER_PASS, charge, "all work counted")
        return KeyFigure("Cost", UNKNOWN, "no charge is recorded")

    def _gain(self) -> KeyFigure:
        period, option, rival = self.period, self.option, self._rivals_figures
        ours, theirs = period.cost(option), period.doing_nothing
        if rival:
            theirs = period.cost(rival)
        if ours and theirs and ours.all_in and theirs.all_in:
            return self._saving(ours, theirs, f"{period.words}, all in; {self._cash(ours, theirs)}")
        if rival is None:
            return KeyFigure(
                delivered_label(self.stated), rate(option.delivered), "nothing to compare it with"
            )
        gain = value_of(option.delivered) - value_of(rival.delivered)
        if not (ours and theirs):
            return self._more_passes(gain, "")
        if gain > 0 and value_of(ours.bill) >= value_of(theirs.bill):
            return self._more_passes(gain, self._cash(ours, theirs))
        rates = f"passing {rate(option.delivered)} against {rate(rival.delivered)}"
        return self._saving(ours, theirs, f"{period.words}, {rates}")

    @property
    def _rivals_figures(self) -> ArmResult | None:
        return self.result.arms[self.rival] if self.rival else None

    def _saving(self, ours: Cost, theirs: Cost, aside: str) -> KeyFigure:
        saving = theirs.rounded_whole.less(ours.rounded_whole)
        if not saving:
            return KeyFigure(f"Against {self.rival_words}", "about level", aside)
        size = display.stated_money(abs(saving), ours.currency)
        if saving > 0:
            return KeyFigure(f"Saved against {self.rival_words}", size, aside)
        return KeyFigure(f"Dearer than {self.rival_words} by", size, aside)

    def _cash(self, ours: Cost, theirs: Cost) -> str:
        """The change in the bill, which is given separately because a saving may come from failures alone."""
        word, rival = "the bill is", self._rivals_figures
        priced_with_ours = any(has_own_costs(self.stated, name or "") for name in (self.name, self.rival))
        if priced_with_ours and not self.period.months:  # Only a term's bill is split by who is paid.
            word = "the bill, with our own costs, is"
        elif rival and min(invoiced_share(self.option), invoiced_share(rival)) < 1:
            word = "invoices are"
            ours = replace(ours, bill=scaled(ours.bill, invoiced_share(self.option)))
            theirs = replace(theirs, bill=scaled(theirs.bill, invoiced_share(rival)))
        if self.period.months == 1:  # The table prints both bills, and a reader may subtract them.
            extra = ours.rounded_bill.less(theirs.rounded_bill)
        else:
            extra = ours.rounded_bill.truly_less(theirs.rounded_bill)
        if not extra:
            return f"{word} about level"
        side = "higher" if extra > 0 else "lower"
        return f"{word} {display.stated_money(abs(extra), ours.currency)} {side}"

    def _more_passes(self, gain: float, cash: str) -> KeyFigure:
        """The gain in passes, where it cannot be put in money. `cash` says what it does to the bill."""
        period, label = self.period, f"Against {self.rival_words}"
        tasks, among = period.tasks, "a month"
        if not period.months:
            tasks, among = 100, f"in 100 {task_noun(self.stated).many}"
            cash = cash and f"{cash} {period.words}"
        passes, aside = round(significant(abs(gain) * tasks, 2)), joined(among, cash, by="; ")
        if not passes:
            return KeyFigure(label, "about level", aside)
        side = "more" if gain > 0 else "fewer"
        return KeyFigure(label, display.plural(passes, f"{side} pass", f"{side} passes"), aside)

    def _worst(self) -> KeyFigure:
        option, period, currency = self.option, self.period, self.result.currency
        if option.basis != "measured" or option.delivered is None:
            return KeyFigure("At worst", UNKNOWN, f"its figures are {option.basis}")
        odds = f"a 1 in {display.count(round(2 / (1 - self.result.confidence)))} chance"
        cost, charge = period.cost(option), option.charge_per_pass
        if cost and not is_exact(cost.whole):
            fixed = ["prices"]
            if period.months:
                fixed.insert(0, "volume")
            if cost.all_in:
                fixed.append("failure cost")
            most = printed_money(cost.whole, currency).high or "no limit"
            aside = f"{period.label_words}; {odds} of more, with {display.listing(fixed)} unchanged"
            return KeyFigure("Cost at worst", most, aside)
        is_about_money = self.stated.budget.effective_goal != "highest-success"
        if is_about_money and charge and charge.high and not is_exact(charge):
            most = printed_money(charge, currency, self.stated.budget.max_charge_per_pass).high or UNKNOWN
            return KeyFigure("Cost at worst", most, f"per pass; {odds} of more, with prices unchanged")
        least = printed_rate(option.delivered, self.stated.budget.min_success).low or UNKNOWN
        aside = f"pass; {odds} of fewer, on {task_noun(self.stated).many} like these"
        return KeyFigure("At worst", least, aside)


def _about(estimate: Estimate) -> str:
    """The word that goes before a sum, unless a contract fixes it."""
    return "" if is_exact(estimate) else "about "


def _standing(option: ArmResult, stated: Worksheet) -> tuple[bool, bool, float]:
    """A sort key for rivals: measured ones first, and then the best on cost or, failing that, on success."""
    cost = option.total_cost or option.charge_per_pass
    if stated.budget.effective_goal == "highest-success" or cost is None or cost.value is None:
        return option.basis != "measured", True, -value_of(option.delivered)
    return option.basis != "measured", False, cost.value
