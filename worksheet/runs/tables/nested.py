"""Records as columns. A nested field is a column with a dotted name."""

from collections.abc import Iterator
from typing import Any

from worksheet.runs.cells import Cells, from_values
from worksheet.runs.columns import column_name

Record = dict[str, Any]
Field = dict[int, Any]  # its value on each row that has it


def fields_of(records: list[Record]) -> dict[str, Field]:
    """Every field under its dotted name. The work follows the values that exist, not rows times fields."""
    fields: dict[str, Field] = {}

    def gather(record: Record, prefix: str, row: int) -> None:
        for key, value in record.items():
            if type(value) is dict:
                gather(value, f"{prefix}{key}.", row)
            elif (name := f"{prefix}{key}") in fields:
                fields[name][row] = value
            else:
                fields[name] = {row: value}

    for row, record in enumerate(records):
        gather(record, "", row)
    return fields


def columns_of(fields: dict[str, Field], size: int) -> Iterator[tuple[str, Cells]]:
    """Lists are not cells, nor is `null` in place of an object. Lists of verdicts or costs stay, to be refused."""
    parents = {name.rpartition(".")[0] for name in fields}
    for name, values in fields.items():
        kinds = set(map(type, values.values())) - {type(None)}
        if kinds == {list} and column_name(name) not in ("passed", "cost"):
            continue
        if kinds or name not in parents:
            yield name, from_values([values.get(row) for row in range(size)])
