import logging

import pytest

from tests.pages.browser import browser


@pytest.fixture(scope="session")
def window(tmp_path_factory):
    with browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(autouse=True)
def weasyprint_stays_quiet(caplog, request):
    """WeasyPrint logs a bad rule or a missing glyph and carries on."""
    yield
    records = [record for record in caplog.get_records("call") if record.name == "weasyprint"]
    logged = [record.getMessage() for record in records if record.levelno >= logging.WARNING]
    # It also advises on which libraries are installed, which is no fault of the page.
    faults = [message for message in logged if "HarfBuzz" not in message]
    assert not faults or "missing_glyph" in request.node.name
