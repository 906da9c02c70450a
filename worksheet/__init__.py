"""What does each passing answer that an LLM system really delivers cost?

result = worksheet.evaluate("worksheet.yaml")
worksheet.render(result, "page.pdf")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from worksheet.findings import Finding, WorksheetError
from worksheet.version import VERSION as __version__

if TYPE_CHECKING:
    from worksheet.api.auditing import audit
    from worksheet.api.comparing import compare
    from worksheet.api.evaluating import evaluate, quick_look
    from worksheet.api.opening import load
    from worksheet.api.planning import plan
    from worksheet.api.reading import import_runs, read_runs
    from worksheet.api.rechecking import recheck
    from worksheet.api.rendering import render
    from worksheet.api.searching import search
    from worksheet.api.sweeping import sweep
    from worksheet.api.verifying import verify

__all__ = [
    "Finding",
    "WorksheetError",
    "__version__",
    "audit",
    "compare",
    "evaluate",
    "import_runs",
    "load",
    "plan",
    "quick_look",
    "read_runs",
    "recheck",
    "render",
    "search",
    "sweep",
    "verify",
]

# Each function's module in `worksheet.api`.
_MODULES = {
    "audit": "auditing",
    "compare": "comparing",
    "evaluate": "evaluating",
    "import_runs": "reading",
    "load": "opening",
    "plan": "planning",
    "quick_look": "evaluating",
    "read_runs": "reading",
    "recheck": "rechecking",
    "render": "rendering",
    "search": "searching",
    "sweep": "sweeping",
    "verify": "verifying",
}


def __getattr__(name: str) -> Any:
    """Load a function when it is first used, so that no command waits for another's libraries."""
    if name in _MODULES:
        return getattr(import_module(f"worksheet.api.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'worksheet' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
