"""Always one page, with nothing clipped, overlapping or under 7.5 pt."""

import datetime
import re
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfReader

import worksheet
from tests.making import EXAMPLES
from tests.pages import made_up
from tests.pages.made_up import LONG, every_finding, make_plan, make_ranking, make_result, make_sheet, names
from tests.pages.printed import assert_well_set, text_of
from worksheet.findings import WorksheetError
from worksheet.pages import markup, pdf
from worksheet.pages.bars import place_bars
from worksheet.pages.curves import shapes_of
from worksheet.pages.fitting import settings_that_fit
from worksheet.pages.geometry import COLUMN, LINE_CHART_HEIGHT, TypeScale
from worksheet.pages.typeface import labels_for, width_of
from worksheet.pages.writing import render_page, write_out
from worksheet.present.content import Bar, BarChart, Curve, LineChart
from worksheet.present.kinds.choosing import page_for
from worksheet.present.kinds.sweep import sweep_page
from worksheet.schema.result import Change, LockStatus


@pytest.mark.parametrize(
    ("make", "arms", "scale", "paper"),
    [
        (make_result, names(1), 1, "a4"),
        (make_result, names(3), 1e-7, "letter"),
        (make_result, names(4, LONG), 1e9, "letter"),
        (make_result, names(12), 1, "a4"),
        (make_result, names(7, "W" * 60), 1, "letter"),
        (make_ranking, names(1), 1, "letter"),
        (make_ranking, names(12), 1, "a4"),
        (make_ranking, names(12, LONG), 1e9, "letter"),
        (make_plan, names(2), 1, "a4"),
        (make_plan, names(12, LONG), 1e-7, "letter"),
    ],
)
def test_every_kind_of_page_is_well_set(make, arms, scale, paper):
    made = render_page(make_sheet(arms), make(arms, scale), form="pdf", paper=paper)
    assert_well_set(made)
    size = PdfReader(BytesIO(made)).pages[0].mediabox
    assert (round(size.width), round(size.height)) == {"a4": (595, 842), "letter": (612, 792)}[paper]


@pytest.mark.parametrize(("count", "best"), [(1, None), (1000, 37)])
def test_a_sweep_is_one_page_and_lists_its_best_and_its_ends(count, best):
    made = write_out(sweep_page(make_sheet(["ranked"]).stated, made_up.make_sweep(count, best)), form="pdf")
    assert_well_set(made)
    lines = PdfReader(BytesIO(made)).pages[0].extract_text()
    assert {1, best or 1, count} <= {int(n) for n in re.findall(r"(?m)^(\d+)(?: |$)", lines)}


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_a_crowded_top_block_stays_in_the_top_quarter(paper):
    sheet = worksheet.load(EXAMPLES / "vendors" / "worksheet.yaml")
    result = worksheet.evaluate(sheet, failure_cost=7)
    page = PdfReader(BytesIO(render_page(result.sheet, result, form="pdf", paper=paper))).pages[0]
    above = []

    def keep(text, drawing, placed, *_):
        if drawing[5] + drawing[3] * placed[5] > 0.75 * page.mediabox.height:
            above.append(text)

    page.extract_text(visitor_text=keep)
    assert "in place of the worksheet’s." in "".join(above) and "Tickets that pass" not in "".join(above)


@pytest.mark.parametrize("make", [make_result, make_ranking, make_plan])
@pytest.mark.parametrize("count", [4, 12])
def test_our_own_text_always_gives_way(make, count):
    arms = names(count, LONG)
    claim = {"metric": "oracle", "value": 0.9, "source": "A deck " * 30}
    runs = {"path": "runs.csv", "fill": {f"column{at}": "value " * 20 for at in range(30)}}
    sheet = make_sheet(
        arms, runs=runs, arms={name: {"claim": claim, "conditions": name * 9} for name in arms}
    )
    changes = [Change(key=f"arms.{name}.conditions", old="old " * 200, new="new " * 200) for name in arms * 5]
    lock = LockStatus(date=datetime.date(2027, 1, 1), data_existed=True, records=3, changes=changes)
    result = make(arms, 1e6, findings=every_finding("warning", each=20), lock=lock)
    for name, arm in result.arms.items():
        limits = arm.limits | {"max_seconds": "unclear", "max_charge_per_task": "unclear", "max_n": "missed"}
        more = {"sampled": True, "missing_tasks": 7, "charge_unknown": "No cost was recorded. " * 9}
        result.arms[name] = arm.model_copy(update=more | {"limits": limits})
    made = render_page(sheet, result, form="pdf", paper="letter")
    assert_well_set(made)
    for said in ("no baseline (20)", "English only", "Every factual claim matches the account record"):
        assert said in text_of(made)


@pytest.mark.parametrize(
    ("make", "count", "paper"),
    [(make_result, 3, "a4"), (make_result, 12, "letter"), (make_ranking, 5, "a4"), (make_plan, 2, "a4")],
)
def test_the_first_setting_chosen_is_as_tall_as_it_was_worked_out_to_be(make, count, paper):
    setting = next(settings_that_fit(page_for(make_sheet(names(count)).stated, make(names(count))), paper))
    (page,) = pdf.lay_out(markup.print_html(setting)).pages
    main = next(box for box in page._page_box.descendants() if box.element_tag == "main")
    last = main.children[-1]
    real = 0.75 * (last.position_y + last.margin_height() - main.position_y)
    assert setting.height - 25 < real < setting.height + 0.5


@pytest.mark.parametrize("form", ["pdf", "html"])
@pytest.mark.parametrize(
    ("key", "length"), [("decision.reason", 9000), ("uncertainty.limitations", 60_000), ("title", 4000)]
)
def test_overlong_prose_is_named_with_a_cut_that_is_enough_and_not_much_more(key, length, form):
    def render(length):
        text = ("The reviewers found that replies vary by season. " * 2000)[:length].strip()
        part, _, field = key.partition(".")
        sheet = make_sheet(names(3), **{part: {field: text} if field else text})
        return render_page(sheet, make_result(names(3)), form=form)

    with pytest.raises(WorksheetError) as refusal:
        render(length)
    (found,) = refusal.value.findings
    assert (found.code, f"`{key}`" in found.remedy, found.line is not None) == ("page-overflow", True, True)
    cut = int(re.search(r"about ([\d,]+) of", found.message)[1].replace(",", ""))
    assert render(length - cut)
    with pytest.raises(WorksheetError):
        render(length - cut + 700)


def changed_page(arms, changes):
    lock = LockStatus(date=datetime.date(2027, 1, 1), data_existed=False, records=1, changes=changes)
    return text_of(render_page(make_sheet(arms), make_result(arms, lock=lock), form="pdf", paper="letter"))


def test_changes_since_the_lock_outlast_the_other_notes():
    changes = [Change(key=f"limit{at}", old=f"{at}", new=None) for at in range(30)]
    changes.append(Change(key="criterion", old="same " * 900 + "strict", new="same " * 900 + "lenient"))
    page = changed_page(names(12, LONG), changes)
    assert [at for at in range(30) if f"The limit{at}, {at}, was removed." not in page] == []
    assert re.search("from “…[same ]+strict” to “…[same ]+lenient”", page)


def test_changes_that_cannot_fit_are_counted():
    page = changed_page(names(2), [Change(key=f"limit{at}", old="1", new="2") for at in range(900)])
    assert f"has {900 - page.count('went from 1 to 2')} more changes" in page


def test_what_gave_way_on_paper_is_in_the_html_appendix():
    result = make_result(names(12), findings=every_finding("warning", each=20))
    html = render_page(make_sheet(names(12)), result, form="html").decode()
    printed, _, appendix = html.partition('id="evidence"')[0].partition('id="appendix"')
    cause = result.findings[-1].cause
    assert ("shortened to fit" in printed, cause in printed, cause in appendix) == (True, False, True)


def test_a_thirteenth_arm_is_refused():
    with pytest.raises(WorksheetError, match=r"at most 12 arms, and this worksheet has 13"):
        render_page(make_sheet(names(13)), make_result(names(13)), form="html")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    ends=st.lists(st.sampled_from([0, 1e-6, 0.02, 0.021, 3, 1e7]), min_size=1, max_size=12),
    stem=st.sampled_from(["a", "vendor-", LONG]),
    most=st.sampled_from([2, 9, 1000, 10**7]),
)
def test_a_line_chart_names_every_curve_and_no_labels_collide(ends, stem, most):
    curves = [
        Curve(name, [(1, 2 * end), (most, end)]) for name, end in zip(names(12, stem), ends, strict=False)
    ]
    shapes = shapes_of(LineChart("Charge", "tasks", curves, lambda tick: f"${tick:.3g}"))
    texts = [
        (shape.attributes["x"], shape.attributes["y"], shape.text) for shape in shapes if shape.tag == "text"
    ]
    boxes = [(x, x + width_of(text, 7.5), y - 5.5, y + 1.5) for x, y, text in texts]
    for at, (left, right, top, bottom) in enumerate(boxes):
        assert -0.1 <= left <= right <= COLUMN + 0.1 and -0.1 <= top <= bottom <= LINE_CHART_HEIGHT
        assert not any(left < r and l < right and top < b and t < bottom for l, r, t, b in boxes[:at])  # noqa: E741
    assert sum(text.startswith(stem[0]) and text[-1].isdigit() for _, _, text in texts) == len(curves)


def test_bars_are_to_scale_and_a_range_that_is_cut_short_is_left_open():
    bars = [
        Bar("a", "$10", [4, 6], (8, 12)),
        Bar("b", "$20", [20], (15, 900)),
        Bar("c", "$5", [5], (2, None)),
    ]
    first, second, third = place_bars(BarChart("Cost", bars), TypeScale(9)).bars
    unit = first.parts[0][1] / 4
    assert [*first.parts[1], *first.whisker] == pytest.approx(
        [4 * unit, 6 * unit, 8 * unit, 4 * unit], abs=0.02
    )
    assert second.parts[0][1] == pytest.approx(20 * unit, abs=0.05)
    assert [bar.is_open for bar in (first, second, third)] == [False, True, True]
    assert sum(second.whisker) <= 100


def test_names_that_differ_only_in_the_middle_keep_labels_of_their_own():
    names = [f"vendor/model-{size}-instruct-preview" for size in ("8b", "70b", "405b")]
    labels = labels_for([*names, "short"], 40, 7.5)
    assert list(labels.values()) == ["…8…", "…70…", "…405…", "short"]
