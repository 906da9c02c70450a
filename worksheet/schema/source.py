"""Where run data is, how to read it, and which rows count."""

import codecs
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    WithJsonSchema,
    model_validator,
)

from worksheet.schema.values import ANY_CASE, ONE_OR_MORE, Bound, Cell, Cells, Figure, Section


class Range(Section):
    """Numbers from one bound up to another."""

    above: Bound | None = Field(None, description="Values greater than this.")
    at_least: Bound | None = Field(None, description="Values of this or more.")
    up_to: Bound | None = Field(None, description="Values up to and including this.")

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        if self.above is None and self.at_least is None and self.up_to is None:
            raise ValueError("A range needs `above`, `at_least` or `up_to`.")
        if self.above is not None and self.at_least is not None:
            raise ValueError("A range has one lower bound. Keep `above` or `at_least`.")
        if self.up_to is None:
            return self
        if self.above is not None and self.above >= self.up_to:
            raise ValueError("No value fits this range. Make `above` less than `up_to`.")
        if self.at_least is not None and self.at_least > self.up_to:
            raise ValueError("No value fits this range. Make `at_least` no more than `up_to`.")
        return self


def _only_names_combine(columns: dict[str, str | list[str]]) -> dict[str, str | list[str]]:
    for ours, theirs in columns.items():
        if (
            isinstance(theirs, list)
            and ours.lower() not in ("task", "system", "cost")
            and not ours.lower().endswith("tokens")
        ):
            raise ValueError(
                f"`{ours}` takes one column. Only `task`, `system`, `cost` and tokens take a list."
            )
    return columns


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"`{name[:40]}` is not an encoding. Excel on Windows writes `cp1252`.") from None
    return codecs.lookup(name).name


def _as_keys(typed: Any) -> Any:
    """A bare path stands for `{path: …}`."""
    if isinstance(typed, PathLike):
        typed = fspath(typed)
    if isinstance(typed, list | tuple):
        return {"path": [fspath(item) if isinstance(item, PathLike) else item for item in typed]}
    return {"path": typed} if isinstance(typed, str) else typed


def _as_source(typed: Any) -> Any:
    """A list in which some item has keys stands for `{sources: …}`."""
    if isinstance(typed, list | tuple) and any(isinstance(item, dict | Section) for item in typed):
        return {"sources": typed}
    return _as_keys(typed)


def _as_joins(typed: Any) -> Any:
    return typed if isinstance(typed, list | tuple) else [typed]


Condition = Annotated[
    Annotated[Range, Tag("[range]")] | Annotated[Cells, Tag("[values]")],
    Discriminator(lambda typed: "[range]" if isinstance(typed, dict | Range) else "[values]"),
]
Where = dict[str, Condition]
Names = Annotated[
    list[Cell], ONE_OR_MORE, WithJsonSchema({"type": ["string", "number", "array"]}, mode="validation")
]
OneOrSeveral = Annotated[
    Annotated[Cell, Tag("[one]")] | Annotated[list[Cell], Field(min_length=1), Tag("[several]")],
    Discriminator(lambda typed: "[several]" if isinstance(typed, list | tuple) else "[one]"),
]
Columns = Annotated[dict[str, OneOrSeveral], AfterValidator(_only_names_combine)]
SystemColumns = Annotated[
    Columns,
    BeforeValidator(
        lambda typed: {"passed": typed} if isinstance(typed, str) else typed,
        json_schema_input_type=Columns | str,
    ),
]


class Files(Section):
    """The keys that run data shares with a source that is joined to it."""

    path: Names = Field(
        [], description="A file, folder or glob, or a list of them, relative to the worksheet."
    )
    format: Annotated[str, ANY_CASE] | None = Field(
        None, description="The format's name. Left out, each file is recognised by its content."
    )
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        None, description="The encoding of text that is not UTF-8, such as `cp1252`."
    )
    columns: Columns = Field(
        {},
        description="Our column names mapped to the file's, such as `{task: question}`. A list names a "
        "`task` or `system` by several columns together, or adds up the parts of a `cost` or a count of tokens.",
    )
    systems: dict[str, SystemColumns] = Field(
        {}, description="Systems side by side, each with its own columns: `{Finch: {passed: Finch ok}}`."
    )
    ignore: Names = Field([], description="Columns and files (globs too) that are no part of the run.")
    where: Where = Field({}, description="Rows to keep: per column a value, a list, or a range.")
    scorer: str | None = Field(None, description="Which scorer, metric or filter, where a log has several.")


class Join(Files):
    """Another source, whose columns are added to the rows of the run data."""

    by: Names = Field(
        [],
        description="The columns that match rows, after `columns`. Left out, those of `task`, `system`, "
        "`repeat` and `attempt` that both sides have.",
    )

    @model_validator(mode="after")
    def _has_a_path(self) -> Self:
        if not self.path:
            raise ValueError("A join needs a `path`. Add it.")
        return self

    def as_source(self) -> "RunSource":
        """The same files and keys, as the readers take them."""
        return RunSource.model_construct(**{key: getattr(self, key) for key in Files.model_fields})


_OneJoin = Annotated[Join, BeforeValidator(_as_keys, json_schema_input_type=Join | str)]
Joins = Annotated[
    list[_OneJoin], BeforeValidator(_as_joins, json_schema_input_type=list[_OneJoin] | _OneJoin)
]
# These describe the data as a whole, so a listed source cannot have its own.
_OF_THE_WHOLE = ("sources", "missing", "sampling", "graded")


class RunSource(Files):
    """Run data, and how to read it."""

    sources: list["Runs"] = Field(
        [],
        description="In place of `path`: several sources, each with its own keys. The keys beside this one "
        "hold for each that does not state them. `runs` may also be this list itself.",
    )
    join: Joins = Field([], description="Another source, or a list of them, whose columns are added.")
    rows: Annotated[Literal["attempts", "calls"], ANY_CASE] | None = Field(
        None,
        description="With `calls`, the rows of one task, system and attempt are the calls of one attempt. "
        "Left out, rows are attempts, unless they look like calls.",
    )
    pass_at: Figure | None = Field(None, description="A numeric `passed` of at least this is a pass.")
    pass_when: Where = Field({}, description="An answer passes if all of these hold, written as in `where`.")
    abstain_when: Where = Field({}, description="Rows on which the system gave no answer.")
    grading_when: Where = Field({}, description="Calls that are the evaluation's own grading: never charged.")
    graded: Annotated[Literal["all", "sample"], ANY_CASE] = Field(
        "all", description="With `sample`, a random part has a verdict, and the charge comes from every row."
    )
    missing: Annotated[Literal["error", "fail"], ANY_CASE] = Field(
        "error", description="What a task is that another arm has and this data lacks."
    )
    fill: dict[str, Cell] = Field(
        {}, description="Values for blank cells or absent columns. The page shows them as assumed."
    )
    sampling: Annotated[Literal["independent", "ordered"], ANY_CASE] = Field(
        "independent",
        description="`independent` attempts are interchangeable; `ordered` ones depend on those before.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        # With neither, the keys are for data that the caller gives.
        if (self.path and self.sources) or not all(part.paths for part in self.sources):
            raise ValueError("Run data needs a `path`, or else a list of `sources`. Give one of them.")
        for part in self.sources:
            if misplaced := [key for key in _OF_THE_WHOLE if key in part._stated()]:
                raise ValueError(
                    f"`{misplaced[0]}` holds for all the sources. Put the list under `sources:`, "
                    f"and `{misplaced[0]}:` beside it."
                )
        if any(part.pass_when and part.pass_at is not None for part in self.parts):
            raise ValueError("`pass_at` and `pass_when` both say what passes. Keep one of them.")
        return self

    @property
    def stated_independent(self) -> bool:
        """Whether the user says that the attempts are independent, where others leave it to the default."""
        return "sampling" in self.model_fields_set and self.sampling == "independent"

    @property
    def parts(self) -> list["RunSource"]:
        """Each listed source with the keys that it inherits, or else this one alone."""
        if not self.sources:
            return [self]
        shared: dict[str, Any] = self._stated() | {"sources": []}
        parts = []
        for part in self.sources:
            own = part._stated()
            both = {
                key: shared[key] | own[key]
                for key in ("columns", "where", "fill")
                if key in shared.keys() & own
            }
            parts.append(part.model_copy(update=shared | own | both))
        return parts

    def at(self, paths: list[str]) -> Self:
        """The same keys, for data that is somewhere else."""
        return self.model_copy(update={"path": paths, "sources": []})

    @property
    def paths(self) -> list[str]:
        """Every path as typed, those of listed sources included and those of joins not."""
        return [path for part in self.parts for path in part.path]

    def _stated(self) -> dict[str, Any]:
        fields = type(self).model_fields
        return {key: value for key, value in self if value != fields[key].default}


def names_in(theirs: str | list[str]) -> list[str]:
    """The file's columns that one entry of `columns` names."""
    return [theirs] if isinstance(theirs, str) else theirs


Runs = Annotated[
    RunSource, BeforeValidator(_as_source, json_schema_input_type=RunSource | str | list[RunSource | str])
]
