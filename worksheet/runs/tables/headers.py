"""The names of a table's columns, where a system's name may stand over a group of them."""

from collections import Counter
from collections.abc import Sequence

from worksheet.runs.columns import column_name, header_position
from worksheet.schema.source import RunSource


def find_header(rows: Sequence[Sequence[object]], source: RunSource) -> tuple[int, list[str]]:
    """The position of the header among the first rows, and each column's name."""
    position = header_position(rows, source)
    names = [str(cell) for cell in rows[position]]
    if position:
        names = _under_groups([str(cell).strip() for cell in rows[position - 1]], names)
    return position, names


def title_of(rows: Sequence[Sequence[object]]) -> str:
    """The text of the rows above a header, with a line for each cell."""
    return "\n".join(filter(None, (" ".join(str(cell).split()) for row in rows for cell in row)))


def _under_groups(above: list[str], names: list[str]) -> list[str]:
    """`Passed` under `Finch` is `Finch Passed`, if that tells apart all the columns that share a name."""
    counts = Counter(map(column_name, names))
    repeated = {name for name, count in counts.items() if name and count > 1}
    grouped, group = [], ""
    for position, name in enumerate(names):
        if position < len(above) and above[position]:
            group = above[position]  # a merged cell has its text in its first column
        if column_name(name) not in repeated:
            grouped.append(name)
        elif group:
            grouped.append(f"{group} {name}")
        else:
            return names
    named = [column_name(name) for name in grouped if name]
    return grouped if len(set(named)) == len(named) else names
