"""The layout, the wheel and the manual."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.cli.running import run
from tests.making import ROOT
from worksheet.cli.app import main
from worksheet.findings import CODES
from worksheet.schema.loading import parse

LAYERS = [
    "version",
    "findings",
    "display",
    "files",
    "jobs",
    "spreadsheet",
    "stats",
    "schema",
    "runs",
    "pricing",
    "engine",
    "estimate",
    "decision",
    "tuning",
    "auditing",
    "present",
    "checks",
    "starting",
    "evidence",
    "pages",
    "results",
    "api",
    "cli",
]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def modules():
    for layer in (ROOT / "worksheet").iterdir():
        if not layer.name.startswith("_") and layer.suffix in ("", ".py"):
            for path in layer.rglob("*.py") if layer.is_dir() else [layer]:
                yield layer.stem, path, list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def test_imports_point_one_way():
    assert {layer for layer, _, _ in modules()} == set(LAYERS)
    for layer, path, nodes in modules():
        names = [
            f"{node.module}.{alias.name}"
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        ]
        names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        used = {[*name.split("."), "api"][1] for name in names if name.split(".")[0] == "worksheet"}
        assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), path


def test_only_the_command_line_prints_or_exits():
    calls = {
        (layer, ast.unparse(node.func))
        for layer, _, nodes in modules()
        for node in nodes
        if isinstance(node, ast.Call)
    }
    assert {layer for layer, call in calls if call in ("print", "sys.exit") or call.startswith("click.")} == {
        "cli"
    }


def test_pandas_is_loaded_only_to_return_a_dataframe():
    """The command runs without pandas, so any other import of it would end in a traceback."""
    importers = set()
    for _, path, nodes in modules():
        for_types = [
            node for node in nodes if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)
        ]
        only_types = {id(inner) for node in for_types for inner in node.body}
        for node in nodes:
            is_import = isinstance(node, ast.Import | ast.ImportFrom) and "pandas" in ast.unparse(node)
            if (is_import and id(node) not in only_types) or getattr(node, "attr", "") == "to_pandas":
                importers.add(path.name)
    assert importers == {"results.py", "export.py", "auditing.py"}


def test_the_wheel_holds_every_file_and_renders_from_elsewhere(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "tests")
    )
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    for folder in ("worksheet", "templates", "schemas", "examples"):
        for path in filter(Path.is_file, (source / folder).rglob("*")):
            shipped = (
                site
                / "worksheet"
                / path.relative_to(source / "worksheet" if folder == "worksheet" else source)
            )
            assert shipped.exists() or path.suffix in (".pdf", ".html"), path
    shutil.rmtree(source)
    installed = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "check": True}
    for words in ("init --example cb-208", "render worksheet.yaml -o page.html"):
        subprocess.run([sys.executable, "-m", "worksheet", *words.split()], **installed)
    assert "selector-s" in (tmp_path / "page.html").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [page for page in MANUAL if blocks(page, "console") + blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_the_manuals_commands_run_and_print_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for step in "".join(blocks(page, "console")).split("$ worksheet ")[1:]:
        command, *shown = step.splitlines()
        if ".pdf" in command:
            pytest.importorskip("weasyprint", exc_type=OSError)
        printed = " ".join(run(command.partition(" #")[0]).output.split())
        for line in shown:
            assert line == "…" or " ".join(line.split()) in printed
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if blocks(page, "yaml")], ids=lambda page: page.name
)
def test_the_manuals_worksheets_are_valid(page):
    for block in blocks(page, "yaml"):
        if not block.startswith("- run:"):
            whole = block if re.search("(?m)^arms:", block) else f"{block}arms: {{a: {{}}}}"
            assert parse(whole).stated.arms


def test_the_manual_covers_every_command_finding_and_page():
    readme, findings = (
        path.read_text(encoding="utf-8") for path in (MANUAL[0], ROOT / "docs" / "findings.md")
    )
    assert all(f"`{command}" in readme for command in main.commands)
    assert set(re.findall(r"(?m)^\| `([a-z-]+)` \|", findings)) == {
        code for codes in CODES.values() for code in codes
    } | set(CODES)
    assert all(f"docs/{page.name}" in readme for page in MANUAL[1:])
    for page in MANUAL:
        for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page.name, link)
