"""Run data as a table, and the worksheet that it implies."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worksheet.runs.sources import Progress
from worksheet.schema import loading
from worksheet.starting.first_look import first_look
from worksheet.starting.starting_point import starting_point


def starter(
    runs: Sequence[Path], folder: Path, *, list_prices: bool, progress: Progress | None, **options: Any
) -> str:
    """The text of a worksheet for this run data, to be saved in `folder`."""
    from worksheet.starting.starter import worksheet_for

    look = first_look(
        loading.run_source([path.as_posix() for path in runs], options), Path(), progress=progress
    )
    return worksheet_for(starting_point(look, folder, datetime.date.today() if list_prices else None))
