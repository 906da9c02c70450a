"""Files that are generated from the models. Refresh them with: python -m tests.generated"""

import json
from pathlib import Path

from worksheet.findings import Finding
from worksheet.schema.recheck import Recheck
from worksheet.schema.result import Result
from worksheet.schema.search import Search
from worksheet.schema.views import Plan, Ranking, Sweep
from worksheet.schema.worksheet import Worksheet

ROOT = Path(__file__).parent.parent
RESULTS = {
    "result": Result,
    "compare": Ranking,
    "plan": Plan,
    "sweep": Sweep,
    "search": Search,
    "recheck": Recheck,
}
SECTIONS = {
    "Worksheet": "Top level",
    "Workflow": "`workflow`",
    "Success": "`success`",
    "RunSource": "`runs`",
    "Join": "`runs.join`",
    "Arm": "`arms.NAME`",
    "Selector": "`arms.NAME.selector`",
    "Assumptions": "`arms.NAME.assume`",
    "Claim": "`arms.NAME.claim`",
    "Offer": "`offers.NAME`",
    "Tokens": "`offers.NAME.tokens`",
    "Line": "`offers.NAME.lines`",
    "Tier": "A tier of `graduated` or `volume`",
    "Billed": "`offers.NAME.lines[].billed`",
    "Range": "A range in `where`",
    "Budget": "`budget`",
    "Uncertainty": "`uncertainty`",
    "SearchSpace": "`search`",
    "Decision": "`decision`",
}
INTRODUCTION = """\
# Worksheet reference

<!-- Generated from the models by `python -m tests.generated`. -->

A worksheet is UTF-8 YAML. Unknown keys are refused, and a key left blank counts as left out.
Rates may be typed `0.8` or `80%`, money `0.10` or `$0.10`, and counts `50000` or `50,000`.
Paths are relative to the worksheet. `worksheet schema` prints the same as JSON Schema.

Figures need only `arms` and run data. Sign-off also needs `title`, `workflow.receiver`,
`success.criterion`, `success.scored_by`, a `budget`, `uncertainty.workload`, `decision.choice`,
`decision.reason`, and `label_access` on each selector that chooses.
"""


def blanks_allowed(schema):
    """A key left blank is valid, so an editor should not mark it."""
    for model in (schema, *schema["$defs"].values()):
        for name, field in model["properties"].items():
            if name not in model.get("required", ()) and {"type": "null"} not in field.get("anyOf", ()):
                about = {key: field.pop(key) for key in ("title", "description", "default") if key in field}
                model["properties"][name] = {"anyOf": [field, {"type": "null"}]} | about
    return schema


def reference(schema):
    models = schema["$defs"] | {"Worksheet": schema}
    assert set(models) == set(SECTIONS)
    lines = [INTRODUCTION]
    for name, heading in SECTIONS.items():
        lines += [f"## {heading}", "", "| Key | Meaning | Default |", "|---|---|---|"]
        for key, field in models[name]["properties"].items():
            choices = [value for option in field.get("anyOf", [field]) for value in option.get("enum", ())]
            # pydantic leaves out a description that the referenced model repeats.
            about = field if "description" in field else models[field["$ref"].rpartition("/")[2]]
            meaning = about["description"] + (f" One of `{'`, `'.join(choices)}`." if choices else "")
            default = field.get("default")
            shown = "" if default in (None, {}, []) else "`" + json.dumps(default).replace('"', "") + "`"
            lines.append(
                f"| `{key}` | {meaning} | {'required' if key in models[name].get('required', ()) else shown} |"
            )
        lines.append("")
    return "\n".join(lines)


def generated():
    schemas = {name: model.model_json_schema(mode="serialization") for name, model in RESULTS.items()}
    for schema in schemas.values():
        # Only some releases of pydantic take a dataclass's docstring, or know that its defaults are written too.
        finding = schema["$defs"]["Finding"]
        finding |= {"description": Finding.__doc__, "required": list(finding["properties"])}
        schema["$defs"]["Finding"] = dict(sorted(finding.items()))
    schemas["worksheet"] = blanks_allowed(Worksheet.model_json_schema())
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    files = {
        f"schemas/{name}.schema.json": json.dumps(dialect | schema, indent=2) + "\n"
        for name, schema in schemas.items()
    }
    return files | {"docs/worksheet.md": reference(Worksheet.model_json_schema())}


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, encoding="utf-8")
