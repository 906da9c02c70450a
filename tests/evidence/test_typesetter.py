import os
import sys

from worksheet.pages import pdf


def test_on_macos_homebrew_is_searched_while_pango_loads(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/mine")
    monkeypatch.delenv("HOMEBREW_PREFIX", raising=False)
    with pdf._homebrew_libraries():
        assert os.environ["DYLD_FALLBACK_LIBRARY_PATH"] == "/mine:/opt/homebrew/lib:/usr/local/lib:/usr/lib"
    assert os.environ["DYLD_FALLBACK_LIBRARY_PATH"] == "/mine"
