"""Later data against a signed page."""

import json
import math
from pathlib import Path

import pytest
from pypdf import PdfReader

import worksheet
from tests.cli.running import run, run_json
from tests.present.reading import row
from tests.runs.traces.made_up_traces import attributes
from worksheet.runs.digests import digest

SIGNED = """
title: Keep it?
workflow: {receiver: A customer, tasks_per_month: 1000}
success: {criterion: The answer is right, scored_by: A script}
uncertainty: {workload: A random sample}
budget: {min_success: 60%}
runs: runs.csv
arms: {a: {}}
decision: {choice: a, reason: It meets the floor}
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return name


def eight_in_ten(name, tasks=400, cost=1, prefix="t"):
    return table(name, "task,passed,cost", [(f"{prefix}{t}", int(t % 10 < 8), cost) for t in range(tasks)])


def sign(*edits, more=""):
    text = SIGNED + more
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("w.yaml").write_text(text)
    if not Path("runs.csv").exists():
        eight_in_ten("runs.csv")
    return worksheet.render("w.yaml", "p.html")


def recheck(runs="later.csv", **options):
    return worksheet.recheck("p.html", runs, **options)


def refusal(**options):
    with pytest.raises(worksheet.WorksheetError) as raised:
        recheck(**options)
    return raised.value.findings[0]


def invoice_page(later, billed):
    worksheet.render(recheck(later, invoice=billed), "r.md", force=True)
    return Path("r.md").read_text(encoding="utf-8").replace("\\", "").replace("**", "")


def wilson(passes, trials, z=2.241402727604947):
    centre, half = passes + z * z / 2, z * math.sqrt(passes * (trials - passes) / trials + z * z / 4)
    return (centre - half) / (trials + z * z), (centre + half) / (trials + z * z)


def test_an_invoices_page_gives_the_all_in_cost_at_the_signed_volume():
    sign(("min_success: 60%", "failure_cost: 10"))
    # 1,000 tasks at $1 with 200 failures were signed. Now a task costs $1.50, whatever the invoice asks.
    dearer = invoice_page(eight_in_ten("later.csv", cost=1.5), 9999)
    assert "All-in cost: $3,500 a month, against $3,000 as signed. Both are at the signed volume" in dearer
    assert row(dearer, "All-in cost a month")[2] == "+$500"
    same = invoice_page("runs.csv", 400)
    assert row(same, "All-in cost a month")[2] == "none" and "chance" not in same
    others = table("others.csv", "task,passed,cost", [(f"u{t}", int(t < 324), 1) for t in range(400)])
    assert "$2,900 a month, against $3,000 as signed. The difference could be chance." in invoice_page(
        others, 400
    )


@pytest.mark.parametrize("each", ["task", "resolution"])
def test_a_vendors_resolved_is_not_taken_for_the_verdicts_that_a_month_lacks(each):
    table("runs.csv", "task,passed,resolved", [(t, int(t % 10 < 7), int(t % 10 < 8)) for t in range(400)])
    sign(("a: {}", "a: {offer: o}"), more=f"offers: {{o: {{lines: [{{each: {each}, price: 1}}]}}}}")
    table("later.csv", "task,resolved", [(f"m{t}", int(t % 10 < 8)) for t in range(1000)])
    assert "may be only the vendor's word" in refusal().cause
    result = recheck(invoice=800)
    assert (result.status, result.graded_tasks) == ("unclear", 0)
    assert result.invoice.expected == {"task": 1000, "resolution": 800}[each]
    assert recheck(columns={"passed": "resolved"}).changes.delivered.now.value == 0.8


def test_resolved_is_the_later_verdict_where_it_was_the_signed_one():
    table("runs.csv", "task,Resolved,cost", [(t, int(t % 10 < 8), 1) for t in range(400)])
    sign()
    assert recheck("runs.csv").status == "holds"


def test_an_invoices_page_calls_nothing_all_in_without_a_failure_cost():
    sign()
    assert "All-in" not in invoice_page("runs.csv", 400)


@pytest.mark.parametrize(
    ("cost", "status"), [(1.01, "holds"), (1.5, "worse"), (0.5, "holds"), (1.1, "unclear")]
)
def test_the_charge_is_judged_apart_from_success(cost, status):
    sign()
    result = recheck(eight_in_ten("later.csv", cost=cost))
    assert (result.paired, result.changes.delivered.status, result.status) == (True, "holds", status)
    assert result.changes.charge_per_pass.change.value == pytest.approx(cost - 1)


def test_other_tasks_are_compared_by_newcombes_interval():
    sign()
    table("later.csv", "task,passed,cost", [(f"p{t}", int(t < 140), 1) for t in range(200)])
    result = recheck()
    (now_low, now_high), (low, high) = wilson(140, 200), wilson(320, 400)
    change = result.changes.delivered.change
    assert change.low == pytest.approx(-0.1 - math.hypot(0.7 - now_low, high - 0.8))
    assert change.high == pytest.approx(-0.1 + math.hypot(now_high - 0.7, 0.8 - low))
    assert (result.paired, result.status, result.tasks) == (False, "worse", [])


def test_the_page_alone_is_enough_and_changed_data_is_never_paired():
    sign()
    eight_in_ten("later.csv")
    Path("w.yaml").unlink()
    assert recheck().paired
    eight_in_ten("runs.csv", cost=1.5)
    result = recheck()
    assert (result.paired, result.changes.charge_per_pass.signed.value) == (False, 1.25)
    assert "keep the signed data unchanged" in run("recheck p.html later.csv").stdout


def test_the_signed_prices_hold_whatever_the_worksheet_says_now():
    sign(("{a: {}}", "{a: {offer: o}}"), more="offers: {o: {lines: [{each: task, price: 2}]}}")
    Path("w.yaml").write_text(Path("w.yaml").read_text().replace("price: 2", "price: 9"))
    eight_in_ten("later.csv")
    assert [recheck(worksheet=given).now.charge_per_task for given in (None, "w.yaml")] == [2, 2]


def test_the_number_of_tasks_that_would_tell_does_tell():
    eight_in_ten("runs.csv", 5000)
    sign()

    def at_seven_in_ten(tasks):
        rows = [(f"p{t}", int(t % 10 < 7), 0.5) for t in range(tasks)]
        return recheck(table("later.csv", "task,passed,cost", rows)).changes.delivered

    first = at_seven_in_ten(40)
    assert first.status == "unclear"
    assert at_seven_in_ten(10 * math.ceil((40 + first.more_tasks) * 1.2 / 10)).status == "worse"
    assert at_seven_in_ten(10 * int((40 + first.more_tasks) * 0.6 / 10)).status == "unclear"


def test_a_limit_that_is_now_missed_is_worse_within_the_tolerance():
    eight_in_ten("runs.csv", 5000)
    sign(("min_success: 60%", "max_charge_per_pass: 1.28"))
    change = recheck(eight_in_ten("later.csv", 5000, cost=1.05)).changes.charge_per_pass
    assert (change.status, change.missed_limit) == ("worse", True)


@pytest.mark.parametrize(("passes", "missed"), [(50, False), (48, True)])
def test_a_limit_is_missed_at_the_level_of_the_changes(passes, missed):
    sign()
    table("later.csv", "task,passed,cost", [(f"p{t}", int(t < passes), 1) for t in range(100)])
    assert wilson(passes, 100, z=1.96)[1] < 0.6
    assert recheck().changes.delivered.missed_limit == (wilson(passes, 100)[1] < 0.6) == missed


def test_a_graded_sample_gives_the_rate_and_every_row_the_charge():
    sign()
    table(
        "later.csv",
        "task,passed,cost",
        [(f"p{t}", t % 2 if t < 200 else "", 1 + (t >= 200)) for t in range(2000)],
    )
    result = recheck(graded="sample")
    assert (result.changes.delivered.now.value, result.changes.charge_per_pass.now.value) == (0.5, 3.8)
    assert (result.graded_tasks, result.status) == (200, "worse")


@pytest.mark.parametrize(
    ("header", "row", "status"),
    [
        ("task,passed,cost", (0, 1), "worse"),
        ("task,passed", (1,), "unclear"),
        ("task,passed,cost", (1, 0), "unclear"),
    ],
)
def test_no_passes_no_charge_and_no_cost(header, row, status):
    sign()
    table("later.csv", header, [(f"t{t}", *row) for t in range(400)])
    assert recheck().changes.charge_per_pass.status == status
    run("recheck p.html later.csv -o r.md", status == "worse")


def test_one_task_tells_nothing():
    sign()
    assert recheck(eight_in_ten("later.csv", 1, prefix="p")).changes.charge_per_pass.status == "unclear"


def test_old_verdicts_never_attach_to_new_answers():
    for name in ("runs.csv", "later.csv"):
        table(name, "task,cost", [(t, 1) for t in range(400)])
    table("grades.csv", "task,mark", [(t, int(t % 10 < 8)) for t in range(400)])
    table("new.csv", "task,mark", [(t, int(t % 10 < 5)) for t in range(400)])
    sign(
        (
            "runs: runs.csv",
            "runs: {path: runs.csv, join: {path: grades.csv, by: task, columns: {passed: mark}}}",
        )
    )
    assert refusal().code == "missing-column"
    assert recheck(join="new.csv").changes.delivered.now.value == 0.5


def test_with_no_new_audit_the_grader_is_held_against_the_grader():
    rows = [(f"t{t}", int(t % 10 < 9), int(t % 10 < 7) if t < 200 else "", 1) for t in range(400)]
    table("runs.csv", "task,passed,person,cost", rows)
    signed = sign(("runs: runs.csv", "runs: {path: runs.csv, columns: {audited: person}}"))
    assert signed.arms["a"].delivered.value == pytest.approx(0.7)
    table("later.csv", "task,passed,cost", [(task, passed, cost) for task, passed, _, cost in rows])
    result = recheck()
    assert (result.by_grader, result.paired, result.status) == (True, True, "holds")
    assert result.changes.delivered.signed.value == pytest.approx(0.9)
    assert result.changes.charge_per_pass.signed.value == pytest.approx(1 / 0.9)
    printed = " ".join(run("recheck p.html later.csv").stdout.split())
    assert "grader’s word; the signed page printed corrected figures." in printed


def test_the_page_says_when_both_rates_are_a_models_word():
    sign(("scored_by: A script", "scored_by: A judge, grader: model"))
    eight_in_ten("later.csv")
    assert "Neither run was audited" in run("recheck p.html later.csv").stdout


def test_new_tasks_are_never_held_out_and_tuning_tasks_never_count():
    held_out = sign(("A random sample", "A random sample, holdout: 50%")).arms["a"].tasks
    assert recheck(eight_in_ten("later.csv", prefix="p")).now.tasks == 400
    again = recheck(eight_in_ten("later.csv"), invoice=400)
    assert (again.paired, again.now.tasks, again.invoice.expected) == (True, held_out, 400)


@pytest.mark.parametrize("kept_in_ten", [8, 3])
def test_a_rerun_that_lost_tasks_never_holds(kept_in_ten):
    sign()
    table("later.csv", "task,passed,cost", [(f"t{t}", 1, 1) for t in range(400) if t % 10 < kept_in_ten])
    result = recheck()
    assert (result.status, result.findings[0].code) == ("unclear", "partial-log")


def test_ids_that_stand_for_other_questions_are_not_paired():
    for name in ("runs.csv", "later.csv"):
        table(
            name, "task,fingerprint,passed,cost", [(t, f"{name}{t}", int(t % 10 < 8), 1) for t in range(400)]
        )
    sign()
    assert not recheck().paired


def test_live_data_need_not_name_its_system_but_a_rivals_is_refused():
    table(
        "runs.csv", "task,system,passed,cost", [(t, s, int(t % 10 < 8), 1) for t in range(400) for s in "xy"]
    )
    sign(("{a: {}}", "{a: {system: x}, b: {system: y}}"))
    assert "names no system" in recheck(eight_in_ten("later.csv")).read_as[-1].text
    table("later.csv", "task,system,passed,cost", [(t, "y", 1, 1) for t in range(400)])
    assert "no system `x`" in refusal().cause
    assert recheck(arm="b").changes.delivered.now.value == 1


@pytest.mark.parametrize("suffix", ["pdf", "html"])
def test_a_page_from_the_first_release_is_rechecked(version_1, suffix):
    table(
        "later.csv", "task,system,passed,cost", [(f"t{t}", "large", int(t % 10 < 9), 0.3) for t in range(60)]
    )
    result = worksheet.recheck(version_1 / f"sign-off.{suffix}", "later.csv")
    assert (result.arm, result.paired, result.changes.charge_per_pass.status) == ("large", True, "worse")
    with pytest.raises(worksheet.WorksheetError, match="plan page"):
        worksheet.recheck(version_1 / f"plan.{suffix}", "later.csv")


def test_the_page_leads_with_money_and_names_what_changed_most():
    prompt = "Why was my card refused at the pharmacy on the corner?"
    names = [prompt, *(f"t{t}" for t in range(1, 400))]
    segments = ["billing" if t < 100 else "delivery" for t in range(400)]
    rows = [(names[t], segments[t], int(t % 10 < 8), 1) for t in range(400)]
    table("runs.csv", "task,segment,passed,cost", rows)
    sign(("min_success: 60%", "failure_cost: 5"))
    Path("secret").mkdir()
    table("secret/later.csv", "task,segment,passed,cost", [(*row[:2], 0, 1) for row in rows[:50]] + rows[50:])
    said = run_json("recheck p.html secret/later.csv -o r.pdf", 1)
    assert [each["name"] for each in said["segments"]] == ["billing", "delivery"]
    assert (said["tasks"][0]["task"], said["tasks_lost"]) == (digest(prompt), 40)
    (page,) = PdfReader("r.pdf").pages
    text = page.extract_text()
    assert text.index("$2,000") < text.index("$2,500") < text.index("billing")
    assert "pharmacy" not in text and "secret" not in text


def test_the_signed_page_is_never_the_output():
    sign()
    eight_in_ten("later.csv")
    assert "inputs" in run("recheck p.html later.csv -o p.html --force", 1).stderr


def month_under(offer, tasks=1000, *, months=1):
    """A signed offer, and a month in which 8 of 10 tasks are resolved and 7 of 10 pass."""

    def written(name, count):
        made = [(f"{name}{t}", int(t % 10 < 7), "resolved" if t % 10 < 8 else "open") for t in range(count)]
        table(name, "task,passed,outcome", made)

    written("runs.csv", 400)
    written("later.csv", tasks)
    sign(
        ("{a: {}}", "{a: {offer: o}}"),
        ("tasks_per_month: 1000", f"tasks_per_month: 1000, months: {months}"),
        ("min_success: 60%", "min_success: 60%, exchange: {EUR: 2}"),
        more=f"offers: {{o: {offer}}}",
    )


def test_an_invoice_is_itemised_with_the_part_for_failures():
    month_under(
        "{lines: [{each: month, price: 50}, {each: resolution, price: 0.99}, {each: task, price: 7, internal: true}]}"
    )
    invoice = run_json("recheck p.html later.csv --invoice $1,040 -o r.pdf", 1)["invoice"]
    assert (invoice["expected"], invoice["difference"], invoice["not_passing"]) == (842, 198, 99)
    assert [line["amount"] for line in invoice["lines"]] == [50, 792]
    assert [recheck(invoice=billed).fails for billed in (850.42, 850.43, 500)] == [False, True, False]


@pytest.mark.parametrize(
    ("offer", "tasks", "expected"),
    [
        ("{lines: [{each: task, price: 1, included: 300}]}", 2500, 2200),
        ("{lines: [{each: task, price: 1}], minimum: 900}", 200, 900),
        ("{lines: [{each: task, graduated: [{up_to: 100, price: 3}, {price: 1}]}]}", 250, 450),
        ("{lines: [{each: task, volume: [{up_to: 100, price: 3}, {price: 1}]}]}", 250, 250),
        ("{lines: [{each: pass, price: 2}], currency: EUR}", 100, 140),
    ],
)
def test_an_invoice_is_priced_at_the_months_own_volume_in_the_vendors_currency(offer, tasks, expected):
    month_under(offer, tasks)
    assert recheck(invoice=expected).invoice.expected == expected


def test_an_invoice_counts_every_row_with_no_mix():
    rows = [
        (t, "rare" if t < 100 else "usual", a, 1, 5 if t < 100 else 1) for t in range(400) for a in (1, 2, 3)
    ]
    for name in ("runs.csv", "later.csv"):
        table(name, "task,segment,attempt,passed,cost", rows)
    sign(("tasks_per_month: 1000", "tasks_per_month: 1000, mix: {rare: 1%, usual: 99%}"))
    assert recheck(invoice=2400).invoice.expected == 3 * (100 * 5 + 300)


@pytest.mark.parametrize("header", ["task,outcome", "task,outcome,passed"])
def test_an_invoice_needs_no_verdicts(header):
    month_under("{lines: [{each: month, price: 50}, {each: resolution, price: 0.99}]}")
    rows = [(t, "resolved" if t % 10 < 8 else "open", "")[: header.count(",") + 1] for t in range(1000)]
    table("later.csv", header, rows)
    said = run_json("recheck p.html later.csv --invoice 842 -o r.md")
    assert (said["invoice"]["expected"], said["invoice"]["not_passing"]) == (842, None)
    assert (said["status"], said["changes"]["delivered"]["now"], said["now"]["delivered"]) == (
        "unclear",
        None,
        None,
    )
    assert "no verdicts" in Path("r.md").read_text()
    assert not any("passed" in each["text"] for each in said["read_as"])
    assert recheck(invoice=900).fails
    assert refusal().code in ("missing-column", "unscored")


def test_a_remedy_that_names_a_key_of_the_worksheet_names_its_flag_too():
    sign()
    table("later.csv", "task,passed,cost", [(t, t % 2 if t < 100 else "", 1) for t in range(400)])
    assert "`--graded sample`" in run("recheck p.html later.csv", 1).stderr


def test_a_price_per_pass_is_checked_on_counted_verdicts_alone():
    month_under("{lines: [{each: pass, price: 2}]}")
    rows = [(t, int(t % 10 < 8), int(t % 10 < 5) if t < 100 else "") for t in range(400)]
    table("later.csv", "task,passed,person", rows)
    assert recheck(invoice=640, columns={"audited": "person"}).invoice.expected == 640
    table("later.csv", "task,passed", [(t, 1 if t < 100 else "") for t in range(400)])
    assert refusal(invoice=640, graded="sample").code == "usage-needed"
    table("later.csv", "task,outcome", [(t, "open") for t in range(400)])
    assert refusal(invoice=640).code == "usage-needed"


def test_a_disputed_invoice_says_that_grading_is_not_in_the_sum():
    sign()
    rows = [row for t in range(400) for row in [(t, "generate", 1, 1), (t, "grade", "", 0.25)]]
    table("later.csv", "task,stage,passed,cost", rows)
    assert "leaves out 400 grading calls" in run("recheck p.html later.csv --invoice 500", 1).stdout
    assert "grading calls" not in run("recheck p.html later.csv --invoice 400").stdout


def test_the_month_is_asked_for_along_with_the_faults_of_the_data():
    sign(
        ("tasks_per_month: 1000", "tasks_per_month: 1000, months: 12"),
        ("{a: {}}", "{a: {offer: o}}"),
        more="offers: {o: {lines: [{each: year, price: 900}]}}",
    )
    table("later.csv", "task,passed", [(t, 1 if t < 100 else "") for t in range(400)])
    for flags, codes in [("", ["unscored", "usage-needed"]), ("--graded sample", ["usage-needed"])]:
        findings = run_json(f"recheck p.html later.csv --invoice 0 {flags}", 1)["findings"]
        assert [found["code"] for found in findings] == codes


def test_an_invoice_says_which_rows_the_signed_filter_left_out():
    for name in ("runs.csv", "later.csv"):
        table(name, "task,language,passed,cost", [(t, "en" if t < 300 else "fr", 1, 1) for t in range(400)])
    sign(("runs: runs.csv", "runs: {path: runs.csv, where: {language: en}}"))
    assert "Not counted: 100 rows" in run("recheck p.html later.csv --invoice 400", 1).stdout
    assert run_json("recheck p.html later.csv --invoice 400 --where {}")["invoice"]["expected"] == 400


def test_a_call_that_broke_is_not_counted_as_graded():
    sign()
    rows = [(f"p{t}", "error" if t >= 900 else "ok", t % 2 if t < 100 else "", 1) for t in range(1000)]
    result = recheck(table("later.csv", "task,status,passed,cost", rows), graded="sample")
    assert (result.graded_tasks, result.changes.delivered.now.value) == (100, 0.45)


@pytest.mark.parametrize(("first_of_b", "offered"), [(10, True), (50, False), (100, False)])
def test_counting_absent_tasks_as_failures_is_offered_only_where_most_are_shared(first_of_b, offered):
    rows = [*((t, "a", 1) for t in range(100)), *((t, "b", 1) for t in range(first_of_b, first_of_b + 80))]
    table("runs.csv", "task,system,passed", rows)
    Path("w.yaml").write_text("{runs: runs.csv, arms: {a: {system: a}, b: {system: b}}}")
    said = run("compute w.yaml", 1).stderr
    assert ("missing: fail" in said, "worksheet recheck" in said) == (offered, not offered)


YEARLY = """{yearly_minimum: 9000, yearly_increase: 10%, lines: [{each: once, price: 700}, {each: year, price: 1000},
  {each: resolution, name: resolved, included: 5000, period: year, price: 2}]}"""


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ({"month": 1}, 700 + 1000),
        ({"month": 7, "used": 4000}, 0),
        ({"month": 7, "used": "4,500"}, 300 * 2),
        ({"month": 12, "used": {"resolved": 6000}, "paid": 3000}, 9000 - 3000),
        ({"month": 13}, 1100),
        ({"month": 20, "used": 6000}, 800 * 2.2),
    ],
)
def test_yearly_terms_count_from_the_contract_years_usage(place, expected):
    month_under(YEARLY, months=24)
    assert recheck(invoice=1, **place).invoice.expected == pytest.approx(expected)


@pytest.mark.parametrize(
    "offer",
    [
        YEARLY,
        "{minimum: 900, lines: [{each: task, period: year, graduated: [{up_to: 2500, price: 2}, {price: 0.5}]}]}",
        "{yearly_minimum: 30000, lines: [{each: month, price: 40}, {each: resolution, included: 100, price: 1}]}",
    ],
)
def test_a_years_invoices_add_up_to_the_bill_that_was_signed(offer):
    month_under(offer, months=12)
    bills, used = [], 0
    for month in range(1, 13):
        one_off = 700 if offer == YEARLY and bills else 0
        result = recheck(invoice=1, month=month, used=used, paid=sum(bills) - one_off)
        bills.append(result.invoice.expected)
        used += 800 if offer == YEARLY else 1000
    assert sum(bills) == pytest.approx(result.signed.term.bill.value)


@pytest.mark.parametrize(
    ("place", "asked"),
    [
        ({}, "--month"),
        ({"month": 7}, "--used"),
        ({"month": 7, "used": {"other": 1}}, "--used"),
        ({"month": 12, "used": 1}, "--paid"),
    ],
)
def test_yearly_terms_ask_for_what_they_need(place, asked):
    month_under(YEARLY, months=24)
    found = refusal(invoice=1, **place)
    assert (found.code, asked in found.remedy) == ("usage-needed", True)


def test_a_date_is_no_month_of_the_contract():
    month_under(YEARLY, months=24)
    assert "first month" in refusal(invoice=1, month=202703, used=1).remedy


def test_a_pilots_billed_share_gives_way_to_the_months_own_count():
    month_under("{lines: [{each: resolution, billed: 200 of 400, price: 1}]}")
    assert recheck(invoice=800).invoice.expected == 800
    eight_in_ten("later.csv")
    assert "`resolved`" in refusal(invoice=800).remedy


@pytest.mark.parametrize(
    "words",
    [
        "--invoice lots",
        "--invoice -5",
        "--invoice 1.040",
        "--invoice €5",
        "--invoice nan",
        "--month 3",
        "--arm b",
        "--worksheet no.yaml",
    ],
)
def test_bad_options_get_an_error(words):
    sign()
    eight_in_ten("later.csv")
    assert run_json(f"recheck p.html later.csv {words}", 1)["findings"][0]["level"] == "error"


def resolved(count, prefix="m"):
    """8 of 10 are resolved, and 7 of 10 pass."""
    return [(f"{prefix}{t}", int(t % 10 < 7), "resolved" if t % 10 < 8 else "open") for t in range(count)]


PER_RESOLUTION = "offers: {o: {lines: [{each: call, where: {outcome: resolved}, price: 1}]}}"


def test_a_graded_sample_of_billed_answers_speaks_for_the_billed_ones():
    month_under("{lines: [{each: resolution, price: 1}]}")
    rows = [
        (task, passed if at < 100 else "", said) for at, (task, passed, said) in enumerate(resolved(1000))
    ]
    table("later.csv", "task,passed,outcome", rows)
    assert recheck(invoice=800, graded="sample").invoice.not_passing == pytest.approx(100)


def test_an_invoice_may_group_its_thousands():
    month_under("{lines: [{each: task, price: 1}]}")
    assert [recheck(invoice=typed).invoice.billed for typed in ("1,040", "1.040,50")] == [1040, 1040.5]


def test_an_invoices_page_says_what_the_sum_rests_on():
    month_under(
        "{lines: [{each: resolution, name: solved, price: 1, included: 2000, period: year}]}", months=24
    )
    rows = [*resolved(1000), ("m0", 1, "resolved"), ("x", 1, "auto-closed")]
    table("later.csv", "task,passed,outcome", rows)
    invoice = run_json("recheck p.html later.csv --invoice 301 --month 14 --used 1500 -o r.md")["invoice"]
    assert (invoice["expected"], invoice["place"]) == (
        301,
        {"month": 14, "used": {"solved": 1500}, "paid": None},
    )
    said = " ".join(run("recheck p.html later.csv --invoice 301 --month 26 --used 1500").stdout.split())
    assert "month 26 of the contract. The signed term ended with month" in said
    assert "given as 1,500 for solved" in said
    assert "“open” (200) or “auto-closed” (1)" in said
    assert "1,001 tasks had 1,002 attempts" in said


def test_a_gate_fails_on_data_in_doubt():
    sign()
    eight_in_ten("later.csv", tasks=300)
    assert run_json("recheck p.html later.csv", 1)["status"] == "unclear"


def test_a_month_need_not_have_the_columns_that_told_the_pilots_apart():
    rows = [(*row, vendor, "billing") for vendor in "ab" for row in resolved(400, "t")]
    table("runs.csv", "Ticket,passed,outcome,Vendor,Queue", rows)
    keys = "{path: runs.csv, columns: {task: Ticket, system: Vendor, segment: Queue}}"
    sign(("runs.csv", keys), ("{a: {}}", "{a: {system: a, offer: o}}"), more=PER_RESOLUTION)
    result = recheck(table("later.csv", "task,passed,outcome", resolved(1000)), invoice=800)
    assert (result.invoice.expected, result.now.delivered.value) == (800, 0.7)


@pytest.mark.parametrize("header", ["task,passed,outcome", "task,A ok,A said", "task,A note,A said"])
def test_a_month_need_not_have_the_rivals_that_stood_beside_it(header):
    table("runs.csv", "task,A ok,A said,B ok,B said", [(*row, 0, "open") for row in resolved(400, "t")])
    sides = "{a: {passed: A ok, outcome: A said}, b: {passed: B ok, outcome: B said}}"
    edits = ("runs.csv", f"{{path: runs.csv, systems: {sides}}}"), ("{a: {}}", "{a: {system: a, offer: o}}")
    sign(*edits, more=PER_RESOLUTION)
    assert recheck(table("later.csv", header, resolved(1000)), invoice=800).invoice.expected == 800


def test_a_month_is_read_as_the_signed_vendors_own_file_was():
    table("runs.csv", "task,ok,outcome", resolved(400, "t"))
    table("b.csv", "task,good,outcome", resolved(400, "t"))
    sources = (
        "[{path: b.csv, columns: {passed: good}, fill: {system: b}}, "
        "{path: runs.csv, columns: {passed: ok}, fill: {system: a}}]"
    )
    sign(("runs.csv", sources), ("{a: {}}", "{a: {system: a, offer: o}}"), more=PER_RESOLUTION)
    assert recheck(table("later.csv", "task,ok,outcome", resolved(1000))).now.delivered.value == 0.7


@pytest.mark.parametrize("joins", [["grades.csv", "people.csv"], ["people.csv", "grades.csv"]])
def test_a_new_join_takes_the_keys_of_the_signed_one_that_it_resembles(joins):
    def written(prefix):
        table("grades.csv", "ref,judge", [(f"{prefix}{t}", 1) for t in range(400)])
        table("people.csv", "task,human", [(f"{prefix}{t}", int(t % 10 < 8)) for t in range(100)])
        return [(f"{prefix}{t}", 1) for t in range(400)]

    table("runs.csv", "task,cost", written("t"))
    keys = "[{path: grades.csv, columns: {task: ref, passed: judge}}, {path: people.csv, columns: {audited: human}}]"
    sign(("runs.csv", f"{{path: runs.csv, join: {keys}}}"))
    result = recheck(table("later.csv", "task,cost", written("m")), join=joins)
    assert result.now.delivered.value == pytest.approx(0.8)


def test_the_page_says_when_the_rule_for_a_pass_is_not_the_signed_one():
    month_under("{lines: [{each: resolution, price: 1}]}")
    assert "not the signed one" not in run("recheck p.html later.csv").stdout
    table("later.csv", "task,outcome", [(task, said) for task, _, said in resolved(1000)])
    assert "not the signed one" in run("recheck p.html later.csv --pass-when outcome=resolved").stdout


def traces(name, prefix, *, judged):
    """Each answer takes one call of 1,000 tokens. The same model may then judge it, with 5,000."""
    lines = []
    for t in range(200):
        own = {"task_id": f"{prefix}{t}"} | ({"app.passed": t % 10 < 8} if judged else {})
        calls = {"chat": 1000, "judge": 5000} if judged else {"chat": 1000}
        spans = [{"spanId": f"{t + 1:08x}{0:08x}", "name": "answer", "attributes": attributes(own)}]
        for at, (call, tokens) in enumerate(calls.items(), 1):
            usage = {"request.model": "m", "usage.input_tokens": tokens, "usage.output_tokens": 50}
            usage = attributes({f"gen_ai.{key}": value for key, value in usage.items()})
            ids = {"spanId": f"{t + 1:08x}{at:08x}", "parentSpanId": spans[0]["spanId"]}
            spans.append(ids | {"name": call, "attributes": usage})
        spans = [span | {"traceId": f"{t + 1:032x}"} for span in spans]
        lines.append(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}))
    Path(name).write_text("\n".join(lines))
    return name


def test_an_audited_judge_need_not_be_audited_or_even_run_in_a_later_month():
    traces("pilot.jsonl", "t", judged=True)
    table("people.csv", "task,audited", [(f"t{t}", int(t % 10 < 8)) for t in range(100)])
    keys = "{path: pilot.jsonl, grading_when: {span: judge}, join: people.csv}"
    offer = "offers: {o: {tokens: {input: 9, output: 20}}}"
    sign(("runs.csv", keys), ("{a: {}}", "{a: {offer: o}}"), more=offer)
    assert not recheck(traces("judged.jsonl", "m", judged=True)).fails
    assert recheck(traces("live.jsonl", "m", judged=False), invoice=2).invoice.expected == 2
