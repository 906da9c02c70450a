"""What each example gives today. After a change that is meant to alter it: python -m tests.snapshots

`tests.generated` leaves these files alone, so that a changed figure or wording is always a deliberate act.
"""

import json
from pathlib import Path

import worksheet
from tests.making import EXAMPLES
from worksheet.pages.markup import markdown
from worksheet.present.kinds.choosing import page_for

FOLDER = Path(__file__).parent / "present" / "snapshots"
NAMES = sorted(path.parent.name for path in EXAMPLES.glob("*/worksheet.yaml"))
RATES = {"tasks", "pass_at_1", "oracle", "delivered", "limits"}
COSTS = {"charge", "charge_per_pass", "total_cost"}
FIGURES = {
    "arms": {"__all__": dict.fromkeys(RATES | COSTS, True) | {"term": {"months", "tasks", "bill", "total"}}},
    "comparisons": {"__all__": {"gain", "charge_per_extra_pass"}},
    "verdict": {"status", "arm", "tied", "ruled_out", "more_tasks"},
    "money": {"arm", "against", "saving", "regret"},
}


def snapshots(name):
    """The main figures, to seven digits since the last ones differ between machines, and the page."""
    result = worksheet.evaluate(EXAMPLES / name / "worksheet.yaml")
    whole = result.model_dump_json(include=FIGURES, exclude_none=True)
    figures = json.loads(whole, parse_float=lambda text: float(f"{float(text):.7g}"))
    return {
        f"{name}.json": json.dumps(figures, indent=1) + "\n",
        f"{name}.md": markdown(page_for(result.sheet.stated, result)),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for example in NAMES:
        for file, text in snapshots(example).items():
            (FOLDER / file).write_text(text, encoding="utf-8")
