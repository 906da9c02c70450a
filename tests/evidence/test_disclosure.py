"""Nothing leaves with a page but the values that it used."""

from importlib.resources import files

import pytest

import worksheet
from tests.cli.running import run, run_json
from worksheet.evidence.disclosure import disclosed_result, disclosed_worksheet
from worksheet.evidence.reading import open_page, read_evidence
from worksheet.findings import finding
from worksheet.runs.digests import digest
from worksheet.schema.fields import flatten, with_used_offers
from worksheet.schema.loading import parse

PROMPT = "Why was my card ending 44{:02} refused at the pharmacy on the corner of my street last week?"
WORKSHEET = """
# we would go as high as 0.91
runs: {path: "PATH", columns: {task: question}}
arms: {a: {}, b: {offer: used}}
search: {offers: {other: under-embargo}}
offers:
  used: {lines: [{each: task, price: 0.5}]}
  under-embargo: {lines: [{each: task, price: 0.4}]}
"""


def written(folder, typed):
    for part, tasks in ("one", range(20)), ("two", range(20, 40)):
        (folder / "Project Falcon" / part).mkdir(parents=True)
        rows = "".join(f"{PROMPT.format(t)},{t % 2},{100 if t == 7 else 1}\n" for t in tasks)
        (folder / "Project Falcon" / part / "runs.csv").write_text("question,passed,cost\n" + rows)
    path = folder / "worksheet.yaml"
    path.write_text(WORKSHEET.replace("PATH", typed.format(here=folder.as_posix())))
    return path


@pytest.mark.parametrize("suffix", ["html", "pdf"])
@pytest.mark.parametrize("typed", ["Project Falcon", "{here}/Project Falcon/*/runs.csv", "~/Project Falcon/"])
def test_a_page_holds_no_comment_unused_offer_folder_or_prompt(tmp_path, monkeypatch, typed, suffix):
    monkeypatch.setenv("HOME", str(tmp_path))
    path = written(tmp_path, typed)
    worksheet.plan(path, lock=True)
    path.write_text(path.read_text().replace("0.4", "0.3"))
    result = worksheet.render(path, f"~/page.{suffix}")
    assert "costly-task" in [found.code for found in result.findings]
    page = open_page(tmp_path / f"page.{suffix}")
    everything = " ".join([*page.attachments.values(), *page.words])
    secrets = ["as high as", "under-embargo", "Falcon", tmp_path.name, "pharmacy", "my card"]
    assert [secret for secret in secrets if secret in everything] == []
    assert list(read_evidence(tmp_path / f"page.{suffix}").sha256) == ["runs.csv", "runs.csv (2)"]
    assert worksheet.verify(f"~/page.{suffix}") == []


@pytest.mark.parametrize(
    ("cause", "shown"),
    [
        ("`Project Falcon/old/more.csv` was not read.", "`more.csv` was not read."),
        ("Nothing is in `Project Falcon`.", "Nothing is in `(folder)`."),
        (f"Task `{PROMPT.format(7)[:60]}…` is dear.", f"Task `{digest(PROMPT.format(7))}…` is dear."),
        ("Use openai/gpt-4.1, and/or wait.", "Use openai/gpt-4.1, and/or wait."),
    ],
)
def test_findings_lose_their_folders_and_prompts(tmp_path, cause, shown):
    result = worksheet.evaluate(written(tmp_path, "Project Falcon"))
    result.findings = [finding("few-tasks", cause, "Project Falcon/one/runs.csv", 3)]
    (found,) = disclosed_result(result.sheet, result, map(PROMPT.format, range(40))).findings
    assert (found.message, found.cause, found.file) == (shown, shown, "runs.csv")
    assert result.findings[0].cause == cause


@pytest.mark.parametrize("name", ["cb-208", "confident-tone", "support-replies", "vendors"])
def test_the_attached_worksheet_reads_back_to_the_same_values(name):
    sheet = worksheet.load(str(files("worksheet.examples") / name / "worksheet.yaml"))
    attached = parse(disclosed_worksheet(sheet)).stated
    assert flatten(attached) == flatten(with_used_offers(sheet.stated))
    assert list(attached.arms) == list(sheet.stated.arms)


def test_render_says_that_there_are_attachments(tmp_path):
    path = written(tmp_path, "Project Falcon")
    assert "attachments" in run(f"render {path} -o {tmp_path / 'p.html'}").stderr
    assert run_json(f"render {path} -o {tmp_path / 'p.md'}")["attachments"] == []
