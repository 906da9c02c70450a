"""Chromium, driven over a pipe with real key presses, as a person would use it."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from io import BytesIO

import pytest
from pypdf import PdfReader

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_browser = pytest.mark.skipif(not CHROMIUM or os.name != "posix", reason="Chromium is not installed")
PHONE, DESKTOP = (360, 740), (1280, 900)

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
)
_KEYS = {"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}


@contextmanager
def browser(profile):
    flags = [*_FLAGS.split(), f"--user-data-dir={profile}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    # Chromium reads commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Window(process)
        finally:
            process.terminate()


class Window:
    def __init__(self, process):
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self._next()):
            pass
        return answer["result"]

    def _next(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            assert chunk, "Chromium has stopped."
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def happened(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, size):
        width, height = size
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.happened("Page.loadEventFired"):
            self._next()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def seen(self, selector):
        """The text of each visible element."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        texts = self.value(f"{found}.filter((each) => each.checkVisibility()).map((each) => each.innerText)")
        return [" ".join(text.split()) for text in texts]

    def click(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).click()")

    def press(self, *keys):
        for key in keys:
            pressed = {"key": key, "windowsVirtualKeyCode": _KEYS[key]}
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", text="\r" if key == "Enter" else "", **pressed
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", **pressed)

    def scrolls_sideways(self):
        return self.value("document.documentElement.scrollWidth > document.documentElement.clientWidth")

    def printed(self):
        """The text of each sheet of paper."""
        content = base64.b64decode(self.call("Page.printToPDF", preferCSSPageSize=True)["data"])
        return [page.extract_text() for page in PdfReader(BytesIO(content)).pages]
