"""The packaged fonts, and the address by which a printed page asks for one."""

from importlib.resources import files

FACES = {400: "WorksheetSans-Regular", 600: "WorksheetSans-Semibold"}
FONT_SCHEME = "packaged-font:"


def font_file(name: str) -> bytes:
    """One of the packaged fonts."""
    return (files("worksheet.templates") / "fonts" / name).read_bytes()
