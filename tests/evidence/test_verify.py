import json
import re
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
from tests.cli.running import run, run_json
from worksheet.evidence.reading import read_evidence
from worksheet.findings import WorksheetError
from worksheet.pages import pdf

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


def status(page):
    codes = {found.code for found in worksheet.verify(page)}
    return 1 if "page-differs" in codes else 3 if codes else 0


def forge(page, name, change):
    """Edit one JSON attachment in place."""

    def changed(text):
        data = json.loads(text)
        change(data)
        return json.dumps(data)

    def in_pdf(writer, _):
        attached = next(each for each in writer.attachment_list if each.name == name)
        stream = attached.pdf_object["/EF"]["/F"]
        stream.set_data(changed(stream.get_data()).encode())

    if page.suffix == ".pdf":
        update(page, in_pdf, incremental=False)
        return
    block = re.search(r'id="evidence">([^<]*)', page.read_text("utf-8"))[1]
    attachments = json.loads(block)
    attachments[name] = changed(attachments[name])
    edit(page, block, json.dumps(attachments).replace("<", "\\u003c"))


def claim(page, **manifest):
    forge(page, "evidence.json", lambda data: data.update(manifest))


def hide_something(page):
    if page.suffix == ".pdf":
        update(page, redraw(lambda drawn: drawn + b"\n" + COVER), incremental=False)
    else:
        edit(page, "</style>", "h1 { display: none }</style>")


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


def test_a_changed_word_in_the_html_is_named(folder):
    edit(folder / "page.html", "Budget owner", "Budget intern")
    assert "it says “intern” where it should say “owner”" in differences(folder / "page.html")


def test_evidence_that_is_moved_into_the_styles_is_caught(folder):
    page = folder / "page.html"
    block = re.search(
        r'<script type="application/json" id="evidence">[^<]*</script>', page.read_text("utf-8")
    )[0]
    edit(page, block, "")
    edit(page, "</style>", f"{block}</style>")
    assert status(page) == 1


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
    assert "The visible text differs" in differences(page)


@pytest.mark.parametrize("incremental", [True, False])
def test_painting_over_the_page_is_caught(folder, incremental):
    update(folder / "page.pdf", redraw(lambda drawn: drawn + b"\n" + COVER), incremental=incremental)
    assert "drawing or fonts were changed" in differences(folder / "page.pdf")


def test_another_typesetter_that_draws_the_same_is_a_full_check(folder, monkeypatch):
    monkeypatch.setattr(pdf, "typesetter", lambda: "WeasyPrint 99")
    assert status(folder / "page.pdf") == 0


@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        ("page.html", {"release": "0.0.9"}),
        ("page.pdf", {"release": "0.0.9"}),
        ("page.pdf", {"typesetter": "WeasyPrint 1"}),
        ("page.pdf", {"typesetter": None}),
    ],
)
def test_a_forged_release_or_typesetter_does_not_make_an_altered_page_verify(folder, name, manifest):
    hide_something(folder / name)
    assert status(folder / name) == 1
    claim(folder / name, **manifest)
    said = run_json(f"verify {folder / name}", 3)
    assert (said["verified"], said["status"]) == (False, "not-reproduced")
    assert "`selector-s` delivers 50.0% at $2.00 a pass" in said["findings"][-1]["cause"]
    assert "run `worksheet verify " in said["findings"][-1]["remedy"]


def test_a_page_that_cannot_be_reproduced_is_still_held_against_its_first_revision(folder):
    page = folder / "page.pdf"
    hide_something(page)
    claim(page, typesetter="WeasyPrint 1")
    update(page, sign)
    assert status(page) == 3
    update(page, redraw(lambda drawn: drawn + b"\n" + COVER))
    assert status(page) == 1


def test_a_release_that_is_no_number_is_never_put_in_a_command(folder):
    claim(folder / "page.html", release="1; rm x")
    assert "rm x" not in run(f"verify {folder / 'page.html'}", 1).output


@pytest.mark.parametrize("release", ["0.0.9", worksheet.__version__])
@pytest.mark.parametrize(
    "empty",
    [
        lambda result: result.clear(),
        lambda result: result["arms"].clear(),
        lambda result: result["arms"]["selector-s"].clear(),
        lambda result: result["arms"]["selector-s"]["delivered"].clear(),
        lambda result: result["arms"]["selector-s"].update(delivered=None),
        lambda result: result["arms"]["selector-s"]["charge_per_pass"].update(value=1.0),
    ],
)
def test_a_result_without_the_true_headline_figures_never_verifies(folder, release, empty):
    claim(folder / "page.html", release=release)
    forge(folder / "page.html", "result.json", empty)
    assert status(folder / "page.html") == 1


def test_new_fields_and_new_wording_are_not_differences(folder):
    def as_earlier(result):
        del result["left_out"], result["arms"]["selector-s"]["term"]
        result["verdict"]["headline"] = "Some earlier words"

    claim(folder / "page.html", release="0.0.9")
    forge(folder / "page.html", "result.json", as_earlier)
    assert status(folder / "page.html") == 0


def test_a_corrected_figure_is_given_with_both_values(folder):
    page = folder / "page.html"
    forge(page, "result.json", lambda result: result["arms"]["selector-s"].update(charge=7.0))
    assert status(page) == 1
    claim(page, release="0.0.9")
    assert status(page) == 3
    assert "`arms.selector-s.charge` is 7 in the page, but comes to 10 now" in differences(page)


def test_locking_afterwards_voids_no_page(folder):
    worksheet.plan(folder / "worksheet.yaml", lock=True)
    worksheet.render(folder / "worksheet.yaml", folder / "locked.html")
    worksheet.plan(folder / "worksheet.yaml", lock=True)
    assert (status(folder / "page.html"), status(folder / "locked.html")) == (0, 0)


def test_a_page_made_with_the_lock_put_aside_does_not_verify(folder):
    (folder / "candidates.csv").rename(folder / "later")
    worksheet.plan(folder / "worksheet.yaml", lock=True)
    (folder / "later").rename(folder / "candidates.csv")
    assert status(folder / "page.html") == 1


def test_moved_data_and_an_unused_offer_are_not_differences(folder):
    (folder / "archive").mkdir()
    (folder / "candidates.csv").rename(folder / "archive/candidates.csv")
    edit(folder / "worksheet.yaml", "path: candidates.csv", "path: archive/candidates.csv")
    edit(
        folder / "worksheet.yaml", "\nbudget:", "\noffers: {new: {lines: [{each: task, price: 1}]}}\nbudget:"
    )
    assert status(folder / "page.html") == 0


def test_the_hash_is_of_the_data_as_it_was_read(folder):
    result = worksheet.evaluate(folder / "worksheet.yaml")
    (folder / "candidates.csv").write_bytes((folder / "candidates.csv").read_bytes() + b"\n")
    worksheet.render(result, folder / "late.html")
    assert read_evidence(folder / "late.html").sha256 == read_evidence(folder / "page.html").sha256


def test_a_pilot_is_found_though_the_page_does_not_name_its_folder(folder):
    (folder / "trial-run").mkdir()
    pilot = shutil.copy(folder / "candidates.csv", folder / "trial-run/pilot.csv")
    page = folder / "plan.html"
    worksheet.render(worksheet.plan(folder / "worksheet.yaml", pilot=pilot), page)
    assert ("trial-run" in page.read_text("utf-8"), status(page)) == (False, 0)
    pilot.rename(folder / "pilot.csv")
    assert "--pilot" in run(f"verify {page}", 1).stderr
    run(f"verify {page} --pilot {folder / 'pilot.csv'}")


def test_a_script_in_a_pdf_is_caught(folder):
    script = DictionaryObject({NameObject("/S"): NameObject("/JavaScript")})
    update(
        folder / "page.pdf", lambda writer, _: writer.root_object.update({NameObject("/OpenAction"): script})
    )
    assert "A script" in differences(folder / "page.pdf")


def test_annotations_that_could_cover_the_page_are_caught(folder):
    def cover(writer, page):
        page["/Annots"][0].get_object()[NameObject("/Rect")] = RectangleObject((100, 600, 300, 640))
        page[NameObject("/Annots")] = ArrayObject(page["/Annots"])
        writer.add_annotation(0, FreeText(text="99%", rect=(100, 600, 300, 640)))

    update(folder / "page.pdf", cover)
    found = differences(folder / "page.pdf")
    assert ("An annotation (FreeText)" in found, "outside the signature fields" in found) == (True, True)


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
