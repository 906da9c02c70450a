"""The parts of a harness's folder that are its settings or an agent's own output, and never run data."""

from pathlib import Path

_HEAD_BYTES = 4096
_SETTINGS = ("config.json", "lock.json", "run_metadata.json")


def own_entries(folder: Path) -> set[str]:
    """The names in this folder to pass over. A log's reader opens those of them that it needs."""
    harbor = _head(folder / "result.json")
    if b'"n_total_trials"' in harbor or _is_terminal_bench(folder):
        # Trials hold the agent's own output, which may look like anything.
        return {*_SETTINGS, *(entry.name for entry in folder.iterdir() if _holds_trials(entry))}
    if b'"trial_name"' in harbor and b'"task_name"' in harbor:
        return _all_but(folder, "result.json")
    if (folder / "run_instance.log").is_file():
        return _all_but(folder, "report.json")
    if _is_tau2_run(folder):
        return {"simulations", "artifacts", "tasks"}
    return set()


def _is_terminal_bench(folder: Path) -> bool:
    head = _head(folder / "results.json")
    return b'"results"' in head and b'"trial_name"' in head


def _is_tau2_run(folder: Path) -> bool:
    """tau2 also keeps whole runs in a folder called `simulations`, and those are logs of their own."""
    if b'"num_trials"' not in _head(folder / "results.json"):
        return False
    first = min(folder.glob("simulations/*.json"), default=None)
    return first is not None and b'"num_trials"' not in _head(first)


def _holds_trials(entry: Path) -> bool:
    if not entry.is_dir():
        return False
    is_harbor_trial = any((entry / name).exists() for name in ("result.json", "config.json", "agent"))
    return is_harbor_trial or any(entry.glob("*.*-of-*"))


def _all_but(folder: Path, name: str) -> set[str]:
    return {entry.name for entry in folder.iterdir()} - {name}


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)
