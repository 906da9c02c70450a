import shutil
from importlib.resources import files

import pytest
from fontTools.ttLib import TTFont
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DictionaryObject,
    NameObject,
    RectangleObject,
    TextStringObject,
)

import worksheet
from worksheet.evidence import attachments as evidence
from worksheet.findings import WorksheetError
from worksheet.pages import verify
from worksheet.pages.verify import read_evidence

COVER = b"1 1 1 rg 100 600 300 40 re f"


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = shutil.copytree(
        str(files("worksheet.examples") / "cb-208"), tmp_path_factory.mktemp("pages") / "cb"
    )
    for suffix in ("pdf", "html"):
        worksheet.render(folder / "worksheet.yaml", folder / f"page.{suffix}")
    return folder


@pytest.fixture
def folder(rendered, tmp_path):
    return shutil.copytree(rendered, tmp_path / "copy")


def edit(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))


def differences(page):
    return "\n".join(map(str, worksheet.verify(page)))


def update(page, change, *, incremental=True):
    writer = PdfWriter(page, incremental=True) if incremental else PdfWriter(clone_from=page)
    change(writer, writer.pages[0])
    writer.write(page)


def redraw(rewrite):
    def change(writer, page):
        stream = ContentStream(None, writer)
        stream.set_data(rewrite(page.get_contents().get_data()))
        page.replace_contents(stream)

    return change


def sign(writer, page):
    """As a signing tool does: a value and an appearance for the field, in an incremental update."""
    field = page["/Annots"][0].get_object()
    field[NameObject("/V")] = DictionaryObject({NameObject("/Name"): TextStringObject("Budget owner")})
    field["/AP"]["/N"].set_data(b"0 0 m 50 20 l S")


@pytest.mark.parametrize("name", ["page.pdf", "page.html"])
def test_a_page_follows_from_its_inputs_whatever_the_comments_and_the_file_name(folder, name):
    renamed = folder / "renamed.yaml"
    renamed.write_text("# A note.\n\n" + (folder / "worksheet.yaml").read_text("utf-8"), "utf-8")
    assert worksheet.verify(folder / name, renamed) == []
    found = read_evidence(folder / name)
    assert (found.kind, found.paper, found.worksheet_name, found.volume) == (
        "sign-off",
        "a4",
        "worksheet.yaml",
        None,
    )


def test_other_kinds_of_page_verify(folder):
    worksheet.render(
        worksheet.compare(folder / "worksheet.yaml", volume=700), folder / "offers.html", paper="letter"
    )
    worksheet.render(folder / "worksheet.yaml", folder / "plan.html", page="plan")
    assert read_evidence(folder / "offers.html").volume == 700
    assert differences(folder / "offers.html") == differences(folder / "plan.html") == ""


@pytest.mark.parametrize("name", ["page.pdf", "page.html"])
def test_a_changed_cell_names_the_file_and_the_figure(folder, name):
    (data,) = folder.glob("*.csv")
    edit(data, "0.25", "0.75")
    found = differences(folder / name)
    assert f"{data.name}: error: This data file changed" in found
    assert "`arms.selector-s.charge_per_pass.value` is 2 in the page, but comes to 2.1 now" in found


def test_a_changed_field_is_named_with_both_values(folder):
    edit(folder / "worksheet.yaml", "failure_cost: 20", "failure_cost: 25")
    assert "`budget.failure_cost` was “20” when the page was made, and is “25” now" in differences(
        folder / "page.pdf"
    )


def test_a_changed_figure_in_the_html_is_named(folder):
    edit(folder / "page.html", ">50% <", ">70% <")
    assert "it says “70%” where it should say “50%”" in differences(folder / "page.html")


def test_a_changed_style_is_caught_but_changed_line_ends_are_not(folder):
    page = folder / "page.html"
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert differences(page) == ""
    edit(page, "</style>", ".alert { display: none }</style>")
    assert "styles, charts or scripts were changed" in differences(page)


def test_a_signed_pdf_verifies_until_a_later_update_changes_a_figure(folder):
    page = folder / "page.pdf"
    update(page, sign)
    assert differences(page) == ""

    def swap_digit(writer, drawn):
        stream = drawn.get_contents()
        font = TTFont(str(files("worksheet.templates") / "fonts" / "WorksheetSans-Semibold.ttf"))
        five, four = (b"<%04x" % font.getGlyphID(font.getBestCmap()[ord(digit)]) for digit in "54")
        redraw(lambda _: stream.get_data().replace(five, four))(writer, drawn)

    update(page, swap_digit)
    assert "it says “40%” where it should say “50%”" in differences(page)


@pytest.mark.parametrize("incremental", [True, False])
def test_painting_over_the_page_is_caught(folder, incremental):
    update(folder / "page.pdf", redraw(lambda drawn: drawn + b"\n" + COVER), incremental=incremental)
    assert "drawing or fonts were changed" in differences(folder / "page.pdf")


def test_on_another_typesetter_the_page_is_held_against_its_first_revision(folder, monkeypatch):
    monkeypatch.setattr(verify, "typesetter", lambda: "WeasyPrint 99")
    update(folder / "page.pdf", sign)
    assert differences(folder / "page.pdf") == ""
    update(folder / "page.pdf", redraw(lambda drawn: drawn + b"\n" + COVER))
    assert "drawing or fonts were changed" in differences(folder / "page.pdf")


def test_annotations_that_could_cover_the_page_are_caught(folder):
    def cover(writer, page):
        page["/Annots"][0].get_object()[NameObject("/Rect")] = RectangleObject((100, 600, 300, 640))
        page[NameObject("/Annots")] = ArrayObject(page["/Annots"])
        writer.add_annotation(0, FreeText(text="99%", rect=(100, 600, 300, 640)))

    update(folder / "page.pdf", cover)
    found = differences(folder / "page.pdf")
    assert ("An annotation (FreeText)" in found, "above the signature lines" in found) == (True, True)


def test_a_page_from_an_earlier_release_verifies_and_says_so_if_its_words_differ(folder, monkeypatch):
    monkeypatch.setattr(evidence, "VERSION", "9.0")
    assert differences(folder / "page.html") == ""
    edit(folder / "page.html", "Reason for the decision", "Why")
    assert "check it with that release" in differences(folder / "page.html")


@pytest.mark.parametrize(
    ("name", "damage", "expected"),
    [
        ("page.pdf", lambda content: content[: len(content) // 2], "damaged"),
        ("page.pdf", lambda content: b"", "carries no evidence"),
        ("page.html", lambda content: content.replace(b'id="evidence"', b""), "carries no evidence"),
        ("page.html", lambda content: content.replace(b'\\"kind\\"', b'\\"sort\\"'), "damaged"),
        ("page.html", lambda content: content.replace(b'"result.json": "', b'"result.json": '), "damaged"),
        (
            "page.html",
            lambda content: content.replace(b'\\"version\\": 1', b'\\"version\\": 2'),
            "A later release",
        ),
    ],
)
def test_a_page_that_cannot_be_checked_says_why(folder, name, damage, expected):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(WorksheetError, match=expected):
        read_evidence(folder / name)
