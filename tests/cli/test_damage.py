"""A damaged worksheet or an extreme flag gives a result or a message, and never a traceback or a stray file."""

import json
import random
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.cli.running import run
from worksheet.cli.app import main

ROUNDS = 2
WORKSHEET = """\
title: Made up
workflow:
  receiver: A customer
  task_name: ticket
  tasks_per_month: <600>
  growth: <2%>
  months: <24>
  today: <people>
  mix: <{easy: <40%>, hard: <60%>}>
success: {criterion: Right, scored_by: A judge, grader: <model>}
runs: {path: runs.csv, graded: <all>}
arms:
  small: {system: <small>, offer: prepaid, pilot_offer: <trial>}
  large: {system: large, offer: <tiered>}
  people: {runs: none, offer: trial, assume: {pass_rate: <100%>}}
offers:
  prepaid:
    yearly_increase: <5%>
    yearly_minimum: <900>
    minimum: <20>
    lines:
      - {each: <once>, price: <100>, seats: <2>}
      - {each: year, price: <480>}
      - {each: resolution, included: <6000>, period: <year>, block: <10>, price: <0.15>}
  tiered:
    lines:
      - {each: task, graduated: <[{up_to: <500>, price: <0.3>}, {price: 0.2}]>, per: <1>}
      - {each: resolution, billed: <30 of 40>, price: 0.1}
      - {each: call, meter: cost, volume: [{up_to: <5>, price: 1}, {price: <0.9>}], period: <month>}
  trial: {lines: [{each: task, price: <6>, internal: <true>}]}
budget: {failure_cost: <6>, abstention_cost: <3>, min_success: <30%>, goal: <lowest-total-cost>}
search: <{signals: <[<confidence>]>, steps: <2>, live_check: <false>, offers: <{small: <prepaid>}>}>
uncertainty:
  workload: Made up
  holdout: <50%>
  spend: <5000>
  audit_cost: <2>
  grading_cost: <0.1>
  charge_tolerance: <10%>
  min_gain: <3%>
decision:
  choice: <large>
  reason: <It passes more>
  override: <For the test>
  accepts: <{doubted-labels: <Made up>}>
  date: <2027-01-04>
"""
NUMBERS = ["0", "-1", "1", "2", "12", "120", "121", "0.5", "0.999999999", "1e-15", "1e15", "999999999999999"]
NUMBERS += ["1e9", "1e400", "9" * 5000, "nan", ".inf", "1,5", "$1,040.50", "0%", "100%", "-99%", "900%", "²"]
WORDS = [
    "",
    "x",
    "small",
    "people",
    "year",
    "once",
    "true",
    "=1+1",
    '"\\ud800"',
    '"\\e[2J"',
    '"\\0"',
    "x" * 40_000,
]
SHAPES = ["[]", "{}", "[0]", "[1e15, 0]", str([0] * 23 + [1]), str([5] * 121), "[[1]]", "{easy: 1, hard: 0}"]
SHAPES += [
    "{x: x}",
    "{1: 1}",
    "[passed]",
    "[cost, cost]",
    "[small, large]",
    "0 of 40",
    "40 of 40",
    "1 of 1e15",
]
EXTREME_SHARES = ["0%", "100%", "0.0001%", "99.9999%", "1%", "99%", "1e-15"]
EXTREME_COUNTS = ["0", "1", "2", "12", "120", "1e-15", "1e9", "999999999999999"]

WHAT_IF = "--volume <900> --failure-cost <2>"
INVOICE = "--invoice <150> --month <12> --used <5990> --paid <700> --arm <small>"
COMMANDS = [
    "compute sheet.yaml --json",
    f"compute sheet.yaml {WHAT_IF}",
    f"compare sheet.yaml {WHAT_IF} -o out.md",
    "compare sheet.yaml -o out.xlsx",
    "validate sheet.yaml",
    "plan sheet.yaml -o out.md",
    "render sheet.yaml -o out.md",
    f"render sheet.yaml {WHAT_IF} -o out.xlsx",
    "audit sheet.yaml -o out.csv",
    "audit sheet.yaml --size <10> -o out.xlsx",
    "search sheet.yaml --write -o out.md",
    "recheck signed.pdf runs.csv --worksheet sheet.yaml --json",
    f"recheck signed.pdf runs.csv {INVOICE} -o out.md",
]
ON_THE_WORKSHEET = [command for command in COMMANDS if "sheet.yaml" in command]


def damage_for(text, chance):
    """Mostly an extreme value of the right kind, which gets past the schema and into the arithmetic."""
    if text[:1].isdigit() and chance.random() < 0.7:
        return chance.choice(EXTREME_SHARES if text.endswith("%") else EXTREME_COUNTS)
    return chance.choice(NUMBERS + WORDS + SHAPES)


def slots(template):
    return [index for index, letter in enumerate(template) if letter == "<"]


def filled(template, damaged=(), chance=None):
    """The template with damage in the `<slots>` that start at these places. Slots may be nested."""
    open_slots = [(None, "")]
    for index, letter in enumerate(template):
        if letter == "<":
            open_slots.append((index, ""))
            continue
        text = letter
        if letter == ">":
            start, text = open_slots.pop()
            if start in damaged:
                text = damage_for(text, chance)
        start, before = open_slots.pop()
        open_slots.append((start, before + text))
    return open_slots[0][1]


def write_inputs():
    chance = random.Random(1)
    rows = ["task,system,segment,passed,audited,confidence,cost,vendor_resolved"]
    for task in range(80):
        for system, rate, cost in [("small", 0.6, 0.01), ("large", 0.85, 0.05)]:
            passed = int(chance.random() < rate)
            audited = passed if task % 3 == 0 else ""
            confidence = round(0.3 * passed + 0.7 * chance.random(), 2)
            segment, resolved = ["easy", "hard"][task % 2], int(confidence > 0.2)
            rows.append(f"{task},{system},{segment},{passed},{audited},{confidence},{cost},{resolved}")
    Path("runs.csv").write_text("\n".join(rows))
    Path("sheet.yaml").write_text(filled(WORKSHEET))


def sound_or_refused(words):
    sheet = Path("sheet.yaml").read_bytes()
    done = CliRunner().invoke(main, words, catch_exceptions=False)
    written = [path for path in Path().iterdir() if path.name not in ("runs.csv", "sheet.yaml", "signed.pdf")]
    try:
        assert done.output and "\x1b[2J" not in done.output
        assert [path.name for path in written] in ([], [words[-1]])
        if "--json" in words:
            json.loads(done.stdout, parse_constant=pytest.fail)
        if done.exit_code and words[0] != "recheck":
            assert not written and Path("sheet.yaml").read_bytes() == sheet
        if written and words[-1].endswith(".xlsx"):
            with zipfile.ZipFile(written[0]) as workbook:
                assert workbook.testzip() is None
    finally:
        for path in written:
            path.unlink()
    return done


@pytest.mark.parametrize("command", COMMANDS)
def test_damage_gives_a_result_or_a_message(command):
    write_inputs()
    if "signed.pdf" in command:
        run("render sheet.yaml -o signed.pdf")
    assert "error:" not in sound_or_refused(filled(command).split()).output.lower()
    chance = random.Random(command)
    for slot in slots(command) * ROUNDS:
        words = filled(command.replace(" ", "|"), [slot], chance).split("|")
        sound_or_refused(words)
    if command in ON_THE_WORKSHEET:
        # The commands share the keys out, so that each key is damaged in every round.
        share = slots(WORKSHEET)[ON_THE_WORKSHEET.index(command) :: len(ON_THE_WORKSHEET)]
        for slot in share * ROUNDS:
            Path("sheet.yaml").write_text(filled(WORKSHEET, [slot], chance), encoding="utf-8")
            sound_or_refused(filled(command).split())
