"""Write an output file whole or not at all, and never over someone's work."""

import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from worksheet.findings import WorksheetError, finding

_CHOOSE_ANOTHER = "Choose another output path."
_OR_FORCE = "Choose another output path, or add `--force` to replace it."


def user_path(typed: str | os.PathLike[str]) -> Path:
    """A path as typed, in which `~` is the home folder."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 (`~$lock.xlsx` names no user)


def write_whole(
    path: Path,
    content: bytes,
    *,
    inputs: Iterable[Path] = (),
    force: bool = False,
    may_replace: Callable[[Path], bool] | None = None,
    make_folder: bool = False,
    if_kept: str = _OR_FORCE,
) -> None:
    """Write beside `path`, then rename, so that a full disk or Ctrl-C leaves the old file as it was.

    A file that exists is replaced only under `force`, or if `may_replace` knows it for our own
    work; otherwise `if_kept` is the remedy. One of `inputs` is never replaced.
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
                raise _unwritable(path, cause, if_kept)
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        _replace(target, content)
    except OSError as error:
        raise _unwritable(path, str(error.strerror).lower()) from error


def _reason_to_keep(target: Path, may_replace: Callable[[Path], bool] | None) -> str | None:
    # The mode is read too, because the superuser may write anything.
    if not target.stat().st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        return "this file is read-only"
    if not target.stat().st_size or (may_replace and may_replace(target)):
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


def _unwritable(path: Path, cause: str, remedy: str = _CHOOSE_ANOTHER) -> WorksheetError:
    return WorksheetError(finding("unwritable", f"Nothing was written: {cause}.", str(path), remedy=remedy))
