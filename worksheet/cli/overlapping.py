"""Work for a second core, while the first loads libraries. A program that hosts the commands is left alone."""

import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import click

from worksheet import heap
from worksheet.cli import OWN_PROCESS

if TYPE_CHECKING:
    from worksheet.schema.sheet import Sheet

_TABLES = (".csv", ".tsv", ".parquet")  # these are read whole, and in Arrow, which lets other threads run
_BYTES_WORTH_A_THREAD = 4 * 2**20
_LATER_STAGES = ("api.evaluating", "present.kinds.signoff", "cli.terminal")


def start_typesetter_for(page: Path) -> None:
    """If the page is a PDF, start loading WeasyPrint."""
    if page.suffix.lower() == ".pdf" and _is_own_process():
        from worksheet.pages import press

        click.get_current_context().find_root().with_resource(press.in_second_process())


def prepare_memory_for(files: Iterable[Path]) -> None:
    """Start growing the heap that these files will need."""
    if _is_own_process() and not heap.is_limited():
        heap.make_room_for(_bytes_of_tables(files))


def load_later_stages_beside(files: Iterable[Path]) -> None:
    """Start importing what follows the reading of these files, if that will take a while."""

    def load() -> None:
        for name in _LATER_STAGES:
            import_module(f"worksheet.{name}")

    if _is_own_process() and not heap.is_limited() and _bytes_of_tables(files) >= _BYTES_WORTH_A_THREAD:
        Thread(target=load, daemon=True).start()


def named_files(sheet: "Sheet") -> set[Path]:
    """The run data of the arms, as typed. Folders and globs are not looked into yet."""
    return {sheet.folder / typed for source in sheet.stated.runs_of_arms for typed in source.paths}


def _is_own_process() -> bool:
    return bool(click.get_current_context().obj == OWN_PROCESS)


def _bytes_of_tables(files: Iterable[Path]) -> int:
    tables = (file for file in files if file.suffix.lower() in _TABLES)
    return sum(table.stat().st_size for table in tables if os.path.isfile(table))  # noqa: PTH113  never raises
