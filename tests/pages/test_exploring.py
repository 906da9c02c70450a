"""The HTML page's controls: their steps, the figures behind them, and their use in a real browser."""

from itertools import product

import pytest

import worksheet
from tests.making import evaluate, systems
from tests.pages.browser import DESKTOP, PHONE, needs_browser
from worksheet.api.exploring import exploration_of
from worksheet.present.exploring import controls
from worksheet.present.kinds.choosing import page_for
from worksheet.schema.loading import parse

# All in, a task costs 0.10 + 0.4 × failure with `cheap`, and 1 + 0.1 × failure with `good`. They tie at 3.
RUNS = systems(400, cheap=(240, 0.10), good=(360, 1.0))
SIGNED = """
title: Which model?
workflow: {receiver: Customers, tasks_per_month: 1000}
success: {criterion: Right, scored_by: A test, grader: code}
arms: {cheap: {system: cheap}, good: {system: good}}
budget: {failure_cost: 10}
uncertainty: {tasks: 400, workload: A sample, limitations: Made up}
decision: {choice: good, reason: Cheapest all in, date: 2027-01-04}
"""


def steps(yaml, runs=RUNS):
    result = evaluate(yaml, runs)
    return [[step.text for step in control.steps] for control in controls(result.sheet.stated, result)]


def views(result):
    tried = exploration_of(result, [])
    settings = product(tried.volume.steps, tried.failure_cost.steps)
    return {
        (volume.value, cost.value): view for (volume, cost), view in zip(settings, tried.views, strict=True)
    }


def test_the_steps_lie_on_both_sides_of_the_worksheets_values():
    assert steps(SIGNED) == [
        ["250", "500", "750", "1,000", "1,500", "2,000", "4,000"],
        ["$1", "$2.50", "$5", "$10", "$20", "$40", "$100"],
    ]


def test_no_step_is_repeated_or_out_of_bounds():
    assert steps(SIGNED.replace("month: 1000", "month: 1"))[0] == ["1", "2", "4"]
    assert len(views(evaluate(SIGNED.replace("month: 1000", "month: 900000000000000"), RUNS))) == 4 * 7


def test_a_large_study_has_fewer_steps():
    volumes, costs = steps(SIGNED, systems(26_000, cheap=(240, 0.10), good=(360, 1.0)))
    assert (volumes, len(costs)) == (["250", "500", "1,000", "2,000", "4,000"], 5)


def test_with_no_volume_and_no_failure_cost_both_can_be_tried():
    bare = SIGNED.replace(", tasks_per_month: 1000", "").replace("failure_cost: 10", "min_success: 50%")
    volumes, costs = steps(bare)
    assert (volumes[0], costs[:3]) == ("not stated", ["not costed", "$0.20", "$0.50"])
    assert views(evaluate(bare, RUNS))[10_000, 5].top.figures[0].text == "$15,000"


def test_with_no_charges_there_is_nothing_to_try():
    assert exploration_of(evaluate(SIGNED, RUNS.drop(columns="cost")), []) is None


@pytest.mark.parametrize(
    ("term", "doubled", "bill"),
    [
        ("tasks_per_month: [1000, 3000]", 4000, "$8,000 over 2 months"),
        ("tasks_per_month: 1000, growth: 10%, months: 2", 2000, "$4,200 over 2 months"),
    ],
)
def test_a_changing_volume_keeps_its_shape(term, doubled, bill):
    result = evaluate(SIGNED.replace("tasks_per_month: 1000", term), RUNS)
    assert bill in views(result)[doubled, None].top.headline


@pytest.mark.parametrize("job", [worksheet.evaluate, worksheet.compare])
def test_a_view_is_the_top_of_the_page_that_those_values_give(job):
    for (volume, cost), view in list(views(job(parse(SIGNED), RUNS)).items())[::5]:
        fresh = job(parse(SIGNED), RUNS, volume=volume, failure_cost=cost)
        page = page_for(fresh.sheet.stated, fresh)
        assert (view.top, view.bars) == (page.top, page.bars)


def test_it_says_when_the_answer_changes():
    seen = views(evaluate(SIGNED, RUNS))
    assert (seen[None, 1].answer, seen[None, 1].changed) == ("The answer changes. cheap leads.", True)
    assert (seen[None, 20].answer, seen[None, 20].changed) == ("The answer holds. good still leads.", False)


def test_on_the_offers_page_a_close_call_that_is_settled_is_no_change():
    seen = views(worksheet.compare(parse(SIGNED.replace("cost: 10", "cost: 3.1")), RUNS))
    assert seen[2000, None].answer == "The answer holds. good still leads, in a close call."
    assert seen[None, 31].answer == "The answer holds. good still leads."
    assert seen[None, 1.6].answer == "The answer changes. cheap leads."


def test_a_choice_that_loses_its_support_is_a_change_though_the_leader_stays():
    close = SIGNED.replace("cost: 10", "cost: 3.1").replace("choice: good", "choice: cheap")
    assert views(evaluate(close, RUNS))[None, 31].answer.endswith("no longer supports cheap.")


def test_a_draft_never_comes_to_say_approve():
    unfinished = parse(SIGNED.replace("criterion: Right, ", ""))
    seen = views(worksheet.evaluate(unfinished, RUNS, volume=2000))
    assert (1000, None) in seen  # the worksheet's own values
    assert not any("Approve" in view.top.headline for view in seen.values() if view)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("explore") / "page.html"
    worksheet.render(parse(SIGNED), path, RUNS)
    return path


def test_verify_covers_the_views(page, tmp_path):
    assert worksheet.verify(page, parse(SIGNED), RUNS) == []
    before, mark, after = page.read_text("utf-8").partition('id="views"')
    assert "$8,000" in after
    (tmp_path / "edited.html").write_text(before + mark + after.replace("$8,000", "$3,000"), "utf-8")
    found = worksheet.verify(tmp_path / "edited.html", parse(SIGNED), RUNS)
    assert [each.code for each in found] == ["page-differs"]


@needs_browser
@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_signer_explores_by_keyboard_and_comes_back(page, window, size):
    window.open(page, size)
    signed = window.seen("main")
    assert window.seen(".bars .amount")[0] == "$2,000"
    assert (window.seen("#explore .flag"), len(window.seen(".signature"))) == ([], 1)

    window.press("Tab", "End")
    assert window.value("document.activeElement.ariaValueText") == "4,000"
    assert (window.seen(".large")[0], window.seen(".bars .amount")[0]) == ("$8,000", "$8,000")
    assert window.seen("#explore .flag") == ["WHAT IF · NOT FOR SIGNING"]
    assert (len(window.seen(".top")), window.seen(".signature")) == (1, [])

    window.press("Tab", "Home")
    assert window.seen("#explore label b") == ["4,000", "$1"]
    assert window.seen("[role=status] .answer") == ["The answer changes. cheap leads."]
    assert (window.seen(".bars .name")[0], window.seen(".bars .amount")[0]) == ("cheap", "$2,000")
    assert not window.scrolls_sideways()

    window.press("Tab", "Enter")
    assert (window.seen("main"), window.seen("#explore .flag")) == (signed, [])
    assert window.value("document.activeElement.ariaValueText") == "1,000"
    assert not window.happened("Runtime.exceptionThrown")
    requested = [each["request"]["url"] for each in window.happened("Network.requestWillBeSent")]
    assert [url for url in requested if not url.startswith("data:")] == [page.as_uri()]


@needs_browser
def test_it_prints_as_signed_wherever_the_sliders_are(page, window):
    window.open(page, DESKTOP)
    (signed,) = window.printed()
    window.press("Tab", "End", "Tab", "Home")
    assert window.seen("#explore .flag")
    assert window.printed() == [signed]
    assert "slider" not in signed


@needs_browser
def test_a_name_stays_text_in_every_view(window, tmp_path):
    name = "</script><b>'x\""
    worksheet.render(parse(SIGNED.replace("{cheap:", "{'</script><b>''x\"':")), tmp_path / "page.html", RUNS)
    window.open(tmp_path / "page.html", DESKTOP)
    window.press("Tab", "Tab", "Home")
    assert window.seen(".bars .name")[0] == name
    assert name in window.seen(".answer")[0]
