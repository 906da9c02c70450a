"""Fill the templates. Users' text is escaped here, once, for each form."""

import base64
import re
from collections.abc import Mapping
from functools import cache
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from worksheet.display import one_line
from worksheet.pages import geometry
from worksheet.pages.bars import place_bars
from worksheet.pages.curves import shapes_of
from worksheet.pages.fitting import Setting, signature_caption
from worksheet.pages.fonts import FACES, FONT_SCHEME, font_file
from worksheet.pages.geometry import TypeScale
from worksheet.patterns import regex
from worksheet.present.content import Appendix, BarChart, Page, TopBlock
from worksheet.present.exploring import Exploration
from worksheet.present.task_rows import TaskTable

# Everything that Markdown, with GitHub's tables, maths and emoji, could take for markup.
_MARKDOWN = regex(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\w+:)|^[-+](?=[ -]|$)|(?<=\d)[.)](?= |$)")


def _as_html(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup):
        return one_line(value)
    return value


def _as_markdown(value: object) -> str:
    text = one_line(str(value))

    def escape(match: re.Match[str]) -> str:
        if match[0] in ".)" and not text[: match.start()].isdigit():  # It does not number a list.
            return match[0]
        return f"\\{match[0]}"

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
    environment.globals.update(
        geometry=geometry, place_bars=place_bars, shapes_of=shapes_of, signature_caption=signature_caption
    )
    return environment


def _embedded_fonts() -> dict[int, str]:
    return {
        weight: f"data:font/woff2;base64,{base64.b64encode(font_file(f'{name}.woff2')).decode()}"
        for weight, name in FACES.items()
    }


def print_html(setting: Setting) -> str:
    """What the PDF is made from: the page and its print styles alone."""
    fonts = {weight: f"{FONT_SCHEME}{name}.ttf" for weight, name in FACES.items()}
    template = _templates("html").get_template("document.html.j2")
    return template.render(setting=setting, fonts=fonts, screen=False)


def screen_html(
    setting: Setting,
    evidence: Mapping[str, str],
    appendix: Appendix,
    tasks: TaskTable | None,
    exploration: Exploration | None,
) -> str:
    """One file that loads nothing else: the page, with the appendix and the tasks below it."""
    template = _templates("html").get_template("document.html.j2")
    return template.render(
        setting=setting,
        fonts=_embedded_fonts(),
        screen=True,
        evidence=evidence,
        appendix=appendix,
        tasks=tasks,
        exploration=exploration,
        views=exploration and _views(exploration, setting.scale),
    )


def _views(exploration: Exploration, scale: TypeScale) -> dict[str, object]:
    """Views differ in little but their figures, so each is a list of numbers into the pieces that they share."""
    pieces: dict[str, int] = {}

    def numbered(html: str) -> list[int]:
        return [pieces.setdefault(piece, len(pieces)) for piece in re.split(r"(?=<[a-z])", html)]

    views: list[object] = []
    for view in exploration.views:
        if view is None:
            views.append(None)
            continue
        top = numbered(top_block_html(view.top)) if view.top else []
        bars = numbered(bar_chart_html(view.bars, scale)) if view.bars else []
        views.append({"top": top, "bars": bars, "answer": view.answer, "changed": view.changed})
    return {"pieces": list(pieces), "views": views}


def fragment_html(setting: Setting) -> str:
    """The page with its styles, to stand inside another document."""
    template = _templates("html").get_template("fragment.html.j2")
    return template.render(setting=setting, fonts=_embedded_fonts(), screen=True)


def top_block_html(top: TopBlock) -> str:
    """The element `.top` alone, as it stands on a page."""
    return _part("parts.top_block(top)", top=top)


def bar_chart_html(chart: BarChart, scale: TypeScale) -> str:
    """The element `.bars` alone, as it stands on a page."""
    return _part("parts.bar_chart(chart, scale)", chart=chart, scale=scale)


def _part(call: str, **values: object) -> str:
    return _part_template(call).render(values)


@cache
def _part_template(call: str) -> Template:
    return _templates("html").from_string('{% import "parts.html.j2" as parts %}{{ ' + call + " }}")


def markdown(page: Page) -> str:
    """The page in full, without its charts."""
    return _templates("md").get_template("page.md.j2").render(page=page)
