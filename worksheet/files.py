"""Write an output file whole or not at all, and never over someone's work."""

import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from worksheet.findings import WorksheetError, finding

# No page is larger, and a task list shows what it is in its first line.
_MOST_READ_BYTES = 100_000_000


def user_path(typed: str | os.PathLike[str]) -> Path:
    """A path as typed, in which `~` is the home folder."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 (`~$lock.xlsx` names no user)


def write_whole(
    path: Path,
    content: bytes,
    *,
    inputs: Iterable[Path] = (),
    force: bool = False,
    may_replace: Callable[[bytes], bool] | None = None,
    make_folder: bool = False,
) -> None:
    """Write beside `path`, then rename, so that a full disk or Ctrl-C leaves the old file as it was.

    A file that exists is replaced only under `force`, or if `may_replace` knows its bytes for our own
    work. One of `inputs` is never replaced.
    """
    target = Path(os.path.realpath(user_path(path)))
    try:
        if target.exists():
            if any(source.exists() and target.samefile(source) for source in inputs):
                raise _unwritable(path, "it is one of this command's inputs")
            if not target.is_file():
                raise _unwritable(path, "it is not a regular file")
            if target.stat().st_size == len(content) and target.read_bytes() == content:
                return
            if not force and (cause := _reason_to_keep(target, may_replace)):
                raise _unwritable(path, cause, "Choose another output path, or add `--force` to replace it.")
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target, content)
    except OSError as error:
        raise _unwritable(path, str(error.strerror).lower()) from error


def write_task_list(path: Path, content: bytes, *, inputs: Iterable[Path], force: bool = False) -> None:
    """Write the per-task rows, over an earlier list unless it has a column that we did not write."""

    def has_our_columns(existing: bytes) -> bool:
        return _task_list_columns(existing) == _task_list_columns(content)

    write_whole(path, content, inputs=inputs, force=force, may_replace=has_our_columns)


def _task_list_columns(content: bytes) -> list[bytes]:
    header = content.partition(b"\n")[0]
    return [name for name in header.split(b",") if name != b"segment"]  # only some data has segments


def _reason_to_keep(target: Path, may_replace: Callable[[bytes], bool] | None) -> str | None:
    # The mode is read too, because the superuser may write anything.
    if not target.stat().st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        return "this file is read-only"
    with target.open("rb") as file:
        existing = file.read(_MOST_READ_BYTES)
    if not existing or (may_replace and may_replace(existing)):
        return None
    return "this file exists, and it may have been signed, edited or written by someone else"


def _replace(target: Path, content: bytes) -> None:
    draft = target.parent / f".worksheet-{os.getpid()}.part"
    try:
        draft.write_bytes(content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _unwritable(path: Path, cause: str, remedy: str = "Choose another output path.") -> WorksheetError:
    return WorksheetError(finding("unwritable", f"Nothing was written: {cause}.", str(path), remedy=remedy))
