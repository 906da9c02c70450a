"""Fill the templates. Users' text is escaped here, once, for each form."""

import base64
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from worksheet.display import one_line
from worksheet.present import content, fitting
from worksheet.present.content import Page, Section
from worksheet.present.fitting import Setting
from worksheet.present.tables import CELL_PADDING
from worksheet.present.task_rows import TaskTable
from worksheet.present.typeface import FACES, font_file

FONT_SCHEME = "packaged-font:"

# Everything that Markdown, with GitHub's tables, maths and emoji, could take for markup.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\w+:)|^[-+](?=[ -]|$)|(?<=\d)[.)](?= |$)"
)


def _as_html(value: object) -> object:
    return one_line(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _as_markdown(value: object) -> str:
    text = one_line(str(value))

    def escape(match: re.Match[str]) -> str:
        harmless = match[0] in ".)" and not text[: match.start()].isdigit()
        return match[0] if harmless else f"\\{match[0]}"

    return _MARKDOWN.sub(escape, text)


@cache
def _templates(form: Literal["html", "md"]) -> Environment:
    environment = Environment(
        loader=PackageLoader("worksheet.templates", "."),
        autoescape=form == "html",
        finalize=_as_html if form == "html" else _as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(content=content, fitting=fitting, cell_padding=CELL_PADDING)
    return environment


def _embedded_fonts() -> dict[int, str]:
    return {
        weight: f"data:font/woff2;base64,{base64.b64encode(font_file(f'{name}.woff2')).decode()}"
        for weight, name in FACES.items()
    }


def print_html(setting: Setting) -> str:
    """What the PDF is made from: the page and its print styles alone."""
    fonts = {weight: f"{FONT_SCHEME}{name}.ttf" for weight, name in FACES.items()}
    return (
        _templates("html").get_template("document.html.j2").render(setting=setting, fonts=fonts, screen=False)
    )


def screen_html(
    setting: Setting, evidence: Mapping[str, str], in_full: Sequence[Section], tasks: TaskTable | None
) -> str:
    template = _templates("html").get_template("document.html.j2")
    return template.render(
        setting=setting, fonts=_embedded_fonts(), screen=True, evidence=evidence, in_full=in_full, tasks=tasks
    )


def fragment_html(setting: Setting) -> str:
    template = _templates("html").get_template("fragment.html.j2")
    return template.render(setting=setting, fonts=_embedded_fonts(), screen=True)


def markdown(page: Page) -> str:
    return _templates("md").get_template("page.md.j2").render(page=page)
