import json
from decimal import Decimal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import worksheet
from tests.generated import generated
from tests.making import EXAMPLES, ROOT
from worksheet.schema.loading import parse
from worksheet.starting.starter import blank_worksheet

ARMS = "arms: {a: {n: 1}}\n"


def problems(text):
    with pytest.raises(worksheet.WorksheetError) as caught:
        parse(text)
    return caught.value.findings


def test_every_problem_is_reported_at_its_line():
    found = problems(
        """\
titel: A typo
arms:
  a:
    n: none
    selector:
      rule: highest-scor
  b:
    selector:
      by: model
offers:
  o:
    lines:
      - {each: task, price: 1}
      - {each: task, price: -1}
budget:
  min_success: 80
  confidence_interval: 2
"""
    )
    expected = {
        1: "`title`?",
        4: "not a number",
        6: "`highest-score`?",
        8: "required",
        14: "or equal to 0",
        16: "80%",
        17: "no such key",
    }
    assert [each.line for each in found] == list(expected)
    assert all(expected[each.line] in each.message and each.code == "schema" for each in found)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (ARMS + "arms: {b: {}}", 2, "already given on line 1"),
        (ARMS + "title: a: b", 2, "not valid YAML"),
        (ARMS + "budget:\n\tmax_n: 1", 3, "not tabs"),
        (ARMS + "budget: {failure_cost: 0,10}", 2, "comma inside braces"),
        (ARMS + "budget:\n  failure_cost: 1,200", 3, "ambiguous"),
        (ARMS + "workflow:\n  tasks_per_month: 50.000", 3, "ambiguous"),
        (ARMS + "budget:\n  failure_cost: €4", 3, "not in USD"),
        (ARMS + "uncertainty:\n  spend: €3000", 3, "not in USD"),
        (ARMS + "uncertainty:\n  audit_cost: £2", 3, "not in USD"),
        (ARMS + "budget:\n  failure_cost: .inf", 3, "not a number"),
        (ARMS + "budget:\n  failure_cost: 1e999", 3, "out of range"),
        (ARMS + "budget: {goal: lowest-total-cost}", 2, "needs `failure_cost`"),
        (ARMS + "decision: {choice: b}", 2, "no arm `b`"),
        (ARMS + "decision: {date: 01/02/2027}", 2, "2027-01-31"),
        (ARMS + "version: 2", 2, "Upgrade"),
        (ARMS + "---\ntitle: x", 3, "one YAML document"),
        ("arms: {a: {offer: aldr}}\noffers: {alder: {}}", 1, "Did you mean `alder`?"),
        ("arms: {a: {n: 3, system: [x, y]}}", 1, "`n: 2`"),
        ("arms: {a: {selector: {rule: majority, threshold: 1}}}", 1, "does not use `threshold`"),
        (ARMS + "offers: {o: {lines: [{each: task, volume: [{up_to: 5, price: 1}]}]}}", 2, "last tier"),
        ("", 1, "worksheet init"),
    ],
)
def test_a_mistake_gets_its_line_and_remedy(text, line, words):
    [found] = problems(text)
    assert (found.line, words in found.message) == (line, True), found


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("min_success", "80 %", 0.8),
        ("min_success", "0,8", 0.8),
        ("failure_cost", "$0.10", Decimal("0.1")),
        ("failure_cost", "$1,200", 1200),
        ("failure_cost", "1.200,50 USD", Decimal("1200.5")),
        ("max_seconds", "8 s", 8),
        ("max_n", "1,000", 1000),
        ("goal", "Highest Success", "highest-success"),
        ("max_n", "", None),
    ],
)
def test_values_as_people_type_them(key, typed, value):
    assert getattr(parse(f"{ARMS}budget:\n  {key}: {typed}\n").stated.budget, key) == value


@pytest.mark.parametrize("typed", ["2027-01-04", "2027/1/4", "04.01.2027", "4 Jan 2027", "January 4, 2027"])
def test_dates_that_read_one_way(typed):
    assert str(parse(f"{ARMS}decision:\n  date: {typed}").stated.decision.date) == "2027-01-04"


def test_a_worksheet_saved_on_windows(tmp_path):
    (tmp_path / "w.yaml").write_bytes("\ufefftitle: Café\r\narms:\r\n  a: {n: 2}\r\n".encode())
    assert worksheet.load(tmp_path / "w.yaml").stated == parse("title: Café\narms: {a: {n: 2}}").stated


def test_names_stay_text_and_aliases_merge():
    arms = parse("arms:\n  1: &base {system: 007, n: 2}\n  no: {<<: *base, n: 3}").stated.arms
    assert {name: (arm.system, arm.n) for name, arm in arms.items()} == {
        "1": (["007"], 2),
        "no": (["007"], 3),
    }


@pytest.mark.parametrize("path", list(generated()))
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text(encoding="utf-8") == generated()[path], "Run: python -m tests.generated"


@pytest.mark.parametrize("name", ["worksheet", "result", "compare", "plan", "sweep"])
def test_every_field_is_described(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    for title, model in (schema["$defs"] | {name: schema}).items():
        for key, field in model["properties"].items():
            assert title == "Finding" or "description" in field or "$ref" in json.dumps(field), (title, key)


def test_worksheets_and_results_fit_their_schemas():
    def check(data, name):
        jsonschema.validate(
            json.loads(json.dumps(data, default=str)), json.loads(generated()[f"schemas/{name}.schema.json"])
        )

    for text in [
        blank_worksheet("best-of-n", {}),
        *(path.read_text() for path in EXAMPLES.glob("*/worksheet.yaml")),
    ]:
        check(YAML(typ="safe", pure=True).load(text), "worksheet")
    path = EXAMPLES / "vendors" / "worksheet.yaml"
    results = {
        "result": worksheet.evaluate(path),
        "compare": worksheet.compare(path),
        "plan": worksheet.plan(path),
    }
    for name, result in (results | {"sweep": worksheet.sweep(path, "Alder")}).items():
        check(result.model_dump(mode="json"), name)


DAMAGE = [
    "",
    "-1",
    "0",
    "1e400",
    ".nan",
    "9" * 30,
    "[]",
    "{}",
    "[[1]]",
    "{a: b}",
    "true",
    "~",
    "*x",
    "&x 1",
    "'",
    "\x1b",
    "100%",
    "1",
]


@settings(max_examples=150)
@given(st.sampled_from(["vendors", "support-replies"]), st.data())
def test_a_damaged_worksheet_gives_a_result_or_a_located_finding(example, data):
    path = EXAMPLES / example / "worksheet.yaml"
    text = path.read_text()
    start = data.draw(
        st.sampled_from([index + 2 for index in range(len(text)) if text.startswith(": ", index)])
    )
    end = next(index for index in range(start, len(text)) if text[index] in ",}\n")
    damaged = (
        text[:start]
        + data.draw(st.sampled_from(DAMAGE))
        + text[end:] * data.draw(st.sampled_from([1, 1, 1, 0]))
    )
    try:
        result = worksheet.compare(parse(damaged, path))
    except worksheet.WorksheetError as error:
        assert all(found.file and found.level == "error" for found in error.findings)
    else:
        assert json.dumps(result.model_dump(mode="json"), allow_nan=False)
