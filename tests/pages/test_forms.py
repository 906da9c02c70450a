"""PDF, HTML, Markdown and the notebook fragment: users' text, attachments, signature fields, same bytes."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from importlib.resources import files
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pypdf import PdfReader
from ruamel.yaml import YAML

import worksheet
from tests.pages.made_up import every_finding, make_result, make_sheet, names
from tests.pages.printed import runs_of, text_of
from worksheet.api.rendering import disclosed
from worksheet.findings import WorksheetError
from worksheet.pages import pdf
from worksheet.pages.writing import notebook_html, render_page

ARMS = names(2)
TYPED = '<script>{{ 7*7 }}</script> <img src="x.png"> *a* [b](c) `d` $e$ | &amp; Ελλάδα Việt'
EXAMPLE = files("worksheet.examples") / "cb-208"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += "" if self.cdata_elem in ("script", "style") else data


def as_html(markdown):
    return MarkdownIt().enable(["table", "strikethrough"]).render(markdown.decode())


def test_users_text_prints_as_typed_in_every_form():
    arms = ["<i>x</i>|y", "</svg>"]
    sheet = make_sheet(arms, title=TYPED, decision={"reason": f"{TYPED}\x1b[31m", "approvers": ['"><u>']})
    result = make_result(arms)
    shown = [text_of(render_page(sheet, result, form="pdf"))]
    for html in (
        render_page(sheet, result, form="html").decode(),
        as_html(render_page(sheet, result, form="md")),
    ):
        page = Parsed(html)
        assert not {"img", "i", "u", "a", "em", "code"} & set(page.tags)
        assert page.tags.count("script") <= 1
        shown.append(page.text)
    for text in shown:
        assert text.replace(" ", "").count(TYPED.replace(" ", "")) >= 2
        assert ("<i>x</i>|y" in text, '"><u>' in text, "\x1b" in text) == (True, True, False)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.text("ab1 .)-+=_*#>[]()!`~|\\&;:<", min_size=1, max_size=8)
    .map(lambda text: " ".join(text.split()))
    .filter(bool)
)
def test_markdown_never_takes_prose_for_markup(text):
    sheet = make_sheet(ARMS, title=text, decision={"approvers": [text], "reason": f"{text}."})
    lines = Parsed(as_html(render_page(sheet, make_result(ARMS), form="md"))).text.splitlines()
    assert (lines[0], f"{text}." in lines) == (text, True)


def test_the_pdf_is_archival_tagged_and_carries_its_evidence(tmp_path):
    result = worksheet.render(str(EXAMPLE / "worksheet.yaml"), tmp_path / "page.pdf")
    reader = PdfReader(tmp_path / "page.pdf")
    attached = {name: content[0] for name, content in reader.attachments.items()}
    assert b'pdfaid:part="3"' in reader.root_object["/Metadata"].get_data()
    assert reader.root_object["/MarkInfo"]["/Marked"].value is True
    assert list(attached) == ["evidence.json", "result.json", "worksheet.yaml"]
    assert worksheet.load(YAML(typ="safe").load(attached["worksheet.yaml"])).stated == result.sheet.stated
    assert json.loads(attached["result.json"]) == disclosed(result).model_dump(mode="json")
    hashes = {
        file.name: hashlib.sha256((EXAMPLE / file.name).read_bytes()).hexdigest() for file in result.data
    }
    assert json.loads(attached["evidence.json"])["sha256"] == hashes != {}


def test_each_approver_has_a_signature_field_unless_it_is_a_draft():
    approvers = ["Zoë", "Legal", "Legal", "Finance", "Ops"]
    sheet = make_sheet(ARMS, decision={"approvers": approvers})
    reader = PdfReader(BytesIO(render_page(sheet, make_result(ARMS), form="pdf")))
    fields, runs = reader.get_fields(), list(runs_of(reader.pages[0]))
    for widget in reader.pages[0].annotations:
        left, bottom, right, top = widget.get_object()["/Rect"]
        beneath = [
            run.baseline - bottom for run in runs if left - 1 < run.left < right and run.baseline < top
        ]
        assert -12 < max(beneath) < -5, "A field lies just above its caption, and covers no text."
        assert "/StructParent" not in widget.get_object(), "A second signature would void the first."
    assert [(field["/FT"], field["/TU"]) for field in fields.values()] == [
        ("/Sig", name) for name in approvers
    ]
    draft = render_page(sheet, make_result(ARMS, findings=every_finding("blocker", each=1)), form="pdf")
    assert (PdfReader(BytesIO(draft)).get_fields(), "DRAFT" in text_of(draft)) == (None, True)


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not installed")
def test_verapdf_accepts_it(tmp_path):
    (tmp_path / "page.pdf").write_bytes(render_page(make_sheet(ARMS), make_result(ARMS), form="pdf"))
    report = subprocess.run(
        ["verapdf", "-f", "3a", "--format", "text", tmp_path / "page.pdf"], capture_output=True
    )
    assert report.stdout.startswith(b"PASS")


def test_the_same_inputs_give_the_same_bytes_anywhere(tmp_path):
    here, there = (shutil.copytree(str(EXAMPLE), tmp_path / name) for name in ("here", "over there"))
    for suffix in ("pdf", "html"):
        worksheet.render(here / "worksheet.yaml", here / f"page.{suffix}")
    script = (
        "import worksheet\nfor suffix in 'pdf', 'html': worksheet.render('worksheet.yaml', f'page.{suffix}')"
    )
    elsewhere = {"TZ": "Pacific/Kiritimati", "PYTHONHASHSEED": "7", "SOURCE_DATE_EPOCH": "86400"}
    subprocess.run([sys.executable, "-c", script], cwd=there, env=os.environ | elsewhere, check=True)
    for name in ("page.pdf", "page.html"):
        assert (here / name).read_bytes() == (there / name).read_bytes()
    assert tmp_path.name not in (here / "page.html").read_text("utf-8")


def test_only_the_packaged_fonts_can_be_fetched(tmp_path):
    from weasyprint.urls import FatalURLFetchingError

    (tmp_path / "other.css").write_text("p { color: red }")
    with pytest.raises(FatalURLFetchingError):
        pdf.lay_out(f'<link rel="stylesheet" href="{(tmp_path / "other.css").as_uri()}">')
    html = render_page(make_sheet(ARMS), make_result(ARMS), form="html").decode()
    assert set(re.findall(r"""(?:url\(|src=|href=)["']?(\w*)""", html)) == {"data"}


def test_a_missing_glyph_is_named_rather_than_lost():
    with pytest.raises(WorksheetError, match=r"No font on this machine has .*U\+10FF0F"):
        render_page(make_sheet(ARMS, title="A \U0010ff0f"), make_result(ARMS), form="pdf")


def test_without_pango_only_pdf_is_refused(tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('advice'); raise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    assert render_page(make_sheet(ARMS), make_result(ARMS), form="html")
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(WorksheetError, match=r"brew install pango.*pdf-unavailable"):
        render_page(make_sheet(ARMS), make_result(ARMS), form="pdf")
    assert capsys.readouterr().out == ""


def test_the_notebook_fragment_styles_only_itself_and_takes_any_number_of_arms():
    fragment = notebook_html(make_sheet(names(20)), make_result(names(20)))
    styles = re.sub(r"/\*.*?\*/|url\(.*?\)", "", fragment.partition("</style>")[0].removeprefix("<style>"))
    outermost = re.sub(r"(?s)(?<=\n)\.worksheet-page \{.*\}\s*$", "", styles)
    assert styles.count("{") == styles.count("}") > 50
    assert {selector.strip() for selector in re.findall(r"([^{}]+)\{", outermost)} == {"@font-face"}
    assert ("arm-20" in fragment, "<body" in fragment) == (True, False)
