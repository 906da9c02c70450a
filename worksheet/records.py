"""Copy a record with some fields changed.

Our records are msgspec structs, because defining a hundred dataclasses takes a tenth of a small `compute`.
A dataclass serves where users handle it, as `Finding`, or where a field plays no part in comparisons.
"""

import dataclasses
from typing import TYPE_CHECKING

from msgspec import Struct, structs

__all__ = ["replace"]

if TYPE_CHECKING:  # mypy checks the names and types of the changes only for this function
    from dataclasses import replace
else:

    def replace(record, /, **changes):
        """A copy of a struct or a dataclass, with these values in place of its own."""
        if isinstance(record, Struct):
            return structs.replace(record, **changes)
        return dataclasses.replace(record, **changes)
