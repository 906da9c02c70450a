"""The manual's examples run, print what it shows, and its links lead somewhere.

A page is followed from top to bottom in an empty folder. A `yaml` block that starts `# NAME.yaml` is
saved under that name, and one that starts `# NAME.yaml, continued` is added to it. A command is
expected to succeed unless it ends `# exits 1`.
"""

import re
from pathlib import Path

import pytest

from tests.cli.running import run
from tests.making import EXAMPLES, ROOT
from worksheet.cli.app import main
from worksheet.findings import ACCEPTABLE, CODES
from worksheet.schema.loading import parse

README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```")


def text(page):
    return page.read_text(encoding="utf-8")


def run_commands(block):
    for step in block.split("$ worksheet ")[1:]:
        line, *shown = step.splitlines()
        command, _, comment = line.partition(" #")
        if ".pdf" in command:
            pytest.importorskip("weasyprint", exc_type=OSError)
        printed = " ".join(run(command, exit_code=int(comment == " exits 1")).output.split())
        for expected in shown:
            assert expected == "…" or " ".join(expected.split()) in printed, command


def check_worksheet(block):
    if block.startswith("- run:"):  # a step of a CI job
        return
    if named := re.match(r"# (\S+\.yaml)(, continued)?\n", block):
        path = Path(named[1])
        if named[2]:
            block = text(path) + block
        path.write_text(block, encoding="utf-8")
    if not re.search("(?m)^arms:", block):
        block += "arms: {a: {}}"
    assert parse(block).stated.arms


def has_examples(page):
    return re.search("(?m)^```(console|yaml|python)", text(page))


@pytest.mark.parametrize("page", list(filter(has_examples, [README, *DOCS])), ids=lambda page: page.name)
def test_a_reader_can_follow_the_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(text(page)):
        if language == "console":
            run_commands(block)
        elif language == "yaml":
            check_worksheet(block)
        elif language == "python":
            exec(block, names)


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", text(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *DOCS], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text(page)):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_page_command_and_example_is_listed():
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in text(README)] == []
    listed = set(re.findall(r"(?m)^\| \[?`([\w-]+)`", text(ROOT / "docs" / "commands.md")))
    examples = {path.parent.name for path in EXAMPLES.glob("*/worksheet.yaml")}
    assert listed == {*main.list_commands(None), *examples, "NAME"}


@pytest.mark.parametrize("level", CODES)
def test_each_finding_is_listed_at_its_level(level):
    section = text(ROOT / "docs" / "findings.md").partition(f"## {level.title()}s")[2].partition("##")[0]
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \|", section)) == set(CODES[level])


def test_the_blockers_that_can_be_accepted_are_named():
    sentence = re.search(r"For (.*) you may sign all the same", text(ROOT / "docs" / "findings.md"))[1]
    assert set(re.findall("`(.*?)`", sentence)) == set(ACCEPTABLE)
