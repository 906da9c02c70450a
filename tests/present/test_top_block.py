"""The top of each page, against sums done by hand."""

import re

import pytest

import worksheet
from tests.making import EXAMPLES, evaluate, systems
from tests.pages.printed import text_of
from tests.present.reading import appendix_of, plain, row, said
from worksheet.cli.terminal import show_page
from worksheet.pages.geometry import TypeScale
from worksheet.pages.markup import bar_chart_html, top_block_html
from worksheet.pages.writing import render_page
from worksheet.present.exploring import view_of
from worksheet.present.kinds.choosing import page_for
from worksheet.present.kinds.signoff import top_block, top_chart
from worksheet.present.kinds.sweep import sweep_page
from worksheet.schema.loading import parse

RUNS = systems(400, people=(0, 0), deca=(300, 0), zenith=(280, 0))
COMPLETE = """
title: Which agent?
success: {criterion: Resolved, scored_by: A check, grader: code}
uncertainty: {workload: Made up}
"""
OFFERS = """
arms:
  people: {system: people}
  deca: {system: deca, offer: deca}
  zenith: {system: zenith, offer: zenith}
offers:
  deca: {lines: [{each: task, price: 0.55}, {each: month, price: 2500}, {each: once, price: 25000}]}
  zenith: {lines: [{each: year, price: 48000}, {each: month, price: 750}, {each: once, price: 15000}]}
"""
TERM = "tasks_per_month: 7500, months: 24, today: people"


def deal(decision="choice: deca", budget="failure_cost: 6", workflow=TERM):
    sheet = f"workflow: {{receiver: Customers, task_name: ticket, {workflow}}}\nbudget: {{{budget}}}\n"
    return evaluate(f"{COMPLETE}{OFFERS}{sheet}decision: {{reason: It fits, {decision}}}", RUNS)


def top(result):
    block = top_block(result.sheet.stated, result)
    figures = {figure.label: (figure.text, figure.aside) for figure in block.figures}
    return block, figures, " ".join(note.text for note in block.notes)


def test_the_four_questions_are_answered_in_money():
    # Bill: 25,000 + 24 × (2,500 + 0.55 × 7,500) = 184,000. Failures: a quarter of 7,500 at $6 is 11,250 a month.
    block, figures, _ = top(deal())
    assert block.headline == "Approve deca: a bill of $184,000 over 24 months."
    assert block.lede == "It passes 75% of 7,500 tickets a month. The first year’s bill is $104,500."
    assert figures["All-in cost a month"] == ("$18,900", "$7,700 bill, plus $11,200 of failures at $6 each")
    assert figures["Saved against today"] == ("$26,100", "a month, all in; the bill is $7,700 higher")
    # Wilson's lower end for 300 of 400 is 70.5%: 7,667 + 0.295 × 45,000 = 20,930.
    assert figures["Cost at worst"][0] == "$20,900"
    assert (
        "1 in 40 chance of more, with volume, prices and failure cost unchanged"
        in figures["Cost at worst"][1]
    )


def test_the_figures_are_the_chosen_options_even_where_another_leads():
    # Bill: 15,000 + 2 × 48,000 + 24 × 750 = 129,000. All in: 5,375 + 0.3 × 45,000 = 18,875 a month.
    result = deal("choice: zenith, override: We trust them", "failure_cost: 20")
    block, figures, notes = top(result)
    assert result.verdict.arm == "deca"
    assert block.headline == "Approve zenith: a bill of $129,000 over 24 months."
    assert figures["All-in cost a month"][0] == "$50,400"  # 5,375 + 0.3 × 7,500 × 20
    assert block.tone != "good"
    assert "does not support it" in notes and "deca leads" in notes and "We trust them." in notes


def test_a_close_call_names_the_rival_and_the_most_that_could_be_lost():
    block, _, notes = top(deal())
    assert block.tone == "caution"
    assert re.search(r"close call.* zenith could be \$[\d,]+ a month cheaper", notes)


@pytest.mark.parametrize("cost", [5, 6, 7, 8])
def test_the_least_saving_and_the_most_lost_are_never_rounded_in_the_choices_favour(cost):
    result = deal(budget=f"failure_cost: {cost}")
    least, most = (
        float(re.search(rf"{words} \$([\d,]+)", top(result)[2])[1].replace(",", ""))
        for words in ("at least", "zenith could be")
    )
    assert 0.9 < least / (result.money.saving.low / 24) <= 1 <= most / (result.money.regret / 24) < 1.1


def test_a_rival_that_wins_only_between_two_volumes_is_given_both():
    # $2,000 a month and $1 a task beyond 4,000 is under $0.80 a task from 2,500 to 10,000 tasks.
    sheet = """
arms: {metered: {system: a, offer: metered}, pool: {system: b, offer: pool}}
offers:
  metered: {lines: [{each: task, price: 0.80}]}
  pool: {lines: [{each: month, price: 2000}, {each: task, included: 4000, price: 1}]}
workflow: {tasks_per_month: 20000}
budget: {goal: lowest-charge-per-pass}"""
    result = evaluate(sheet, systems(a=(80, 0), b=(80, 0)))
    assert "pool, from about 2,500 to 10,000 tasks a month." in said(result.sheet, result)


def test_the_page_gives_the_exchange_rate_and_the_packs_behind_a_bill():
    sheet = """
arms: {a: {offer: o}}
offers: {o: {currency: EUR, lines: [{each: task, price: 1, block: 500}]}}
workflow: {tasks_per_month: 600}
budget: {exchange: {EUR: 1.08, GBP: 1.25}}"""
    result = evaluate(sheet, systems(a=(80, 0)))
    text = said(result.sheet, result)
    assert "Exchange: €1 is $1.08, held fixed." in text
    assert row(text, "Price") + row(text, "Bill a month") == ["€1 per task in packs of 500", "$1,080"]


def test_a_forecast_bill_has_whole_tickets_and_adds_up():
    # 6,000 × (1.02^24 − 1) ÷ 0.02 = 182,531.17 tickets, at $0.55.
    ranking = worksheet.compare(EXAMPLES / "vendors" / "worksheet.yaml")
    text = said(ranking.sheet, ranking)
    assert row(text, "tickets") == ["182,531", "$0.55", "$100,392"]
    assert row(text, "Total")[-1] == f"${25_000 + 60_000 + 100_392:,}"


def test_with_no_failure_cost_nothing_is_called_all_in():
    result = deal(budget="goal: highest-success")
    _, figures, _ = top(result)
    assert figures["Bill a month"][0] == "$7,667"
    assert figures["Against today"] == ("5,600 more passes", "a month; the bill is $7,667 higher")
    assert "All-in" not in said(result.sheet, result)


@pytest.mark.parametrize(
    ("sheet", "cost", "headline", "labels"),
    [
        (
            "budget: {failure_cost: 5}",
            0.5,
            "b: $0.556 per pass.",
            ["All-in cost per task", "Saved against a", "Cost at worst"],
        ),
        (
            "budget: {min_success: 80%}",
            0.5,
            "b: $0.556 per pass.",
            ["Charge per pass", "Against a", "Cost at worst"],
        ),
        ("budget: {goal: highest-success}", None, "b.", ["Cost", "Against a", "At worst"]),
    ],
)
def test_with_no_volume_or_no_charge_the_same_questions_are_answered(sheet, cost, headline, labels):
    rest = "\nworkflow: {receiver: Us}\narms: {a: {system: a}, b: {system: b}}\ndecision: {choice: b, reason: Best}"
    block, figures, _ = top(evaluate(COMPLETE + sheet + rest, systems(a=(50, cost and 0.1), b=(90, cost))))
    assert (block.headline, list(figures)) == (f"Approve {headline}", labels)


@pytest.mark.parametrize(
    ("decision", "budget", "expected"),
    [
        ("", "failure_cost: 20", "Recommended: deca, at a bill of $184,000 over 24 months."),
        ("choice: further-evaluation", "failure_cost: 6", "Evaluate further, and approve no option yet."),
        ("choice: zenith", "failure_cost: 20", "Proposal: take zenith"),
        ("", "min_success: 99%", "No option meets the limits."),
    ],
)
def test_only_a_choice_that_can_be_signed_says_approve(decision, budget, expected):
    assert top(deal(decision, budget))[0].headline.startswith(expected)


def test_the_page_says_why_the_cheapest_per_pass_does_not_win():
    result = deal(budget="failure_cost: 20")
    text = said(result.sheet, result)
    assert "zenith is cheaper per pass, but its failures make it dearer all in." in text
    assert re.search(r"zenith, if a failure costs under \$[\d.]+ \(\$[\d.]+ to \$[\d.]+\)", text)
    assert row(text, "Price")[1:] == ["$0.55 per ticket", "–"]
    assert row(text, "Fees")[1:] == ["$2,500 a month", "$48,000 a year; $750 a month"]
    assert row(text, "Set-up")[1:] == ["$25,000", "$15,000"]
    assert not re.search(r"(?i)\b(arms?|tasks?|derived|diagnostics?)\b", text)


def test_a_batch_quote_holds_for_the_batch_alone_and_has_no_monthly_figure():
    sheet = """
arms: {a: {system: a, offer: once}, b: {system: b}}
offers: {once: {lines: [{each: batch, price: 10}]}}
workflow: {tasks_per_month: 50000}
budget: {failure_cost: 1}
decision: {choice: a}"""
    result = evaluate(sheet, systems(a=(90, 0.1), b=(59, 0.1)))
    block, figures, notes = top(result)
    assert "a bill of $10.00 for this batch alone" in block.headline
    assert "holds for this batch alone" in notes
    assert "month" not in str(figures)
    assert row(said(result.sheet, result), "Bill a month") == ["one batch only", "$5,000"]


def test_a_what_if_is_a_draft_that_says_what_was_changed():
    result = deal()
    result.what_if = {"volume": 9000, "failure_cost": 4.5}
    text = said(result.sheet, result)
    assert "Draft" in text and "for 9,000 tickets a month and $4.50 a failure" in text


def test_the_top_block_and_chart_render_alone_as_they_stand_on_the_page():
    result = deal()
    stated, page = result.sheet.stated, render_page(result.sheet, result, form="html").decode()
    size = float(re.search(r"font: ([\d.]+)pt", page)[1])
    assert top_block_html(top_block(stated, result)).strip() in page
    assert bar_chart_html(top_chart(stated, result), TypeScale(size)).strip() in page


def test_an_extra_pass_on_a_flat_price_has_one_wording_everywhere(capsys):
    sheet = parse("""
arms:
  one: {offer: flat}
  four: {n: 4, offer: flat, selector: {rule: highest-score, column: ranker_score, label_access: none}}
offers: {flat: {lines: [{each: task, price: 1}]}}
budget: {min_success: 80%}""")
    runs = worksheet.read_runs(EXAMPLES / "support-replies" / "drafts.csv")
    swept = sweep_page(sheet.stated, worksheet.sweep(sheet, "four", runs))
    show_page(swept)
    for text in (appendix_of(sheet, worksheet.evaluate(sheet, runs)), plain(swept), capsys.readouterr().out):
        assert "no extra charge" in text and "free" not in text
    assert "met" in plain(swept) and "we need 80%" in plain(swept)


@pytest.mark.parametrize("page", ["sign-off", "offers"])
@pytest.mark.parametrize("example", sorted(path.parent.name for path in EXAMPLES.glob("*/worksheet.yaml")))
def test_each_examples_page_has_at_most_450_words_and_nothing_gave_way(example, page, tmp_path):
    worksheet.render(EXAMPLES / example / "worksheet.yaml", tmp_path / "page.pdf", page=page)
    text = text_of((tmp_path / "page.pdf").read_bytes())
    assert 150 < len(text.split()) <= 450
    assert "shortened" not in text


def test_a_growing_volume_is_never_worded_as_the_first_months():
    # 2,000 × 1.1^23 = 17,909, and the 24 months average 2,000 × (1.1^24 − 1) ÷ 2.4 = 7,375.
    result = deal(budget="failure_cost: 12", workflow="tasks_per_month: 2000, growth: 10%, months: 24")
    block, figures, _ = top(result)
    assert "of 2,000 to 17,909 tickets a month" in block.lede
    assert "All-in cost in an average month" in figures
    assert top_chart(result.sheet.stated, result).title.endswith("at 7,375 tickets")


def test_a_turning_point_in_volume_is_in_the_pages_own_average_month():
    # With equal rates, $3,000 a month meets $1 a task at an average of 3,000 tasks, however they grow.
    sheet = """
arms: {metered: {system: a, offer: metered}, flat: {system: b, offer: flat}}
offers: {metered: {lines: [{each: task, price: 1}]}, flat: {lines: [{each: month, price: 3000}]}}
workflow: {tasks_per_month: 1000, growth: 10%, months: 12}
budget: {goal: lowest-charge-per-pass}"""
    result = evaluate(sheet, systems(a=(80, 0), b=(80, 0)))
    assert "flat, above about 3,000 tasks in an average month." in said(result.sheet, result)


def test_a_saving_in_our_own_time_does_not_pass_for_a_lower_bill():
    sheet = """
arms: {staff: {system: a, offer: staff}, vendor: {system: b, offer: vendor}}
offers:
  staff: {lines: [{each: task, price: 6, internal: true}]}
  vendor: {lines: [{each: task, price: 0.035}]}
workflow: {tasks_per_month: 10000, today: staff}
budget: {failure_cost: 6}"""
    result = evaluate(sheet, systems(a=(100, 0), b=(80, 0)))
    assert top(result)[1]["Saved against today"][1] == "a month, all in; invoices are $350 higher"
    text = said(result.sheet, result)
    assert row(text, "Bill a month") == ["$60,000 (our own)", "$350"]
    assert row(text, "Price")[1] == "$0.035 per task"


STAFF = """
arms: {vendor: {}, staff: {runs: none, offer: staff, assume: {pass_rate: 100%}}}
offers: {staff: {lines: [{each: task, price: 6, internal: true}]}}
workflow: {today: staff}
"""


def test_with_no_volume_our_own_time_is_still_named_beside_the_bill():
    result = evaluate(f"{STAFF}budget: {{failure_cost: 6}}", systems(a=(80, 1)))
    assert top(result)[1]["Saved against today"][1].endswith("the bill, with our own costs, is $5 lower")


def test_an_option_that_is_far_better_on_paper_is_no_close_call_and_changes_the_answer():
    own = evaluate(f"{STAFF}budget: {{failure_cost: 6}}", systems(a=(80, 1)))
    tried = own.at(failure_cost=100)  # 1 + 0.2 × 100 = $21 a task, against $6
    assert top(tried)[2].startswith("staff would be better, as assumed.")
    assert view_of(tried.sheet.stated, tried, own).changed


def test_no_rival_is_said_to_win_where_doing_nothing_would():
    # The two meet at (1 − 0.95) ÷ 0.2 = $0.25 a failure, but under 1 ÷ 0.8 = $1.25 neither is worth running.
    sheet = "arms: {a: {system: a}, b: {system: b}}\nbudget: {failure_cost: 6}"
    result = evaluate(sheet, systems(400, a=(320, 1), b=(240, 0.95)))
    text = said(result.sheet, result)
    assert "Doing nothing, if a failure costs under $1.25" in text and "b, if a failure" not in text


def test_a_beaten_choice_is_told_its_gap_and_not_how_to_settle_anothers_close_call():
    sheet = """
arms: {a: {system: a}, b: {system: b}, c: {system: c}}
workflow: {tasks_per_month: 1000}
budget: {failure_cost: 10}
decision: {choice: c, override: We know them}"""
    result = evaluate(sheet, systems(a=(80, 0.1), b=(78, 0.1), c=(40, 0.1)))
    notes = top(result)[2]
    assert result.verdict.tied == ["b"]
    assert "a leads by about $4,000 a month" in notes and "settle" not in notes


@pytest.mark.parametrize("columns", [60, 80, 100])
def test_the_terminal_keeps_to_its_width_and_loses_no_figure(columns, capsys, monkeypatch):
    result = deal()
    page = page_for(result.sheet.stated, result)
    monkeypatch.setenv("COLUMNS", str(columns))
    show_page(page)
    text = capsys.readouterr().out
    assert max(map(len, text.splitlines())) <= columns
    for entry in (entry for each in page.tables[0].rows for entry in each.entries):
        assert all(word in text for word in str(entry).split())
