"""The layout and the wheel."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.making import ROOT

ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|", ARCHITECTURE)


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


def test_the_files_that_the_architecture_names_exist():
    for name in re.findall(r"`([\w/]+(?:/|\.py))`", ARCHITECTURE):
        assert (ROOT / "worksheet" / name).exists() or (ROOT / name).exists(), name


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
    assert importers == {"evaluation.py", "export.py", "auditing.py"}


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
