"""Set up .venv and Pango, then render an example or run the tests.

python3 bootstrap.py example
python3 bootstrap.py test [PYTEST OPTIONS]
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
PANGO = ["libpango-1.0-0", "libpangoft2-1.0-0", "libharfbuzz-subset0"]


def succeeds(*command: object, quiet: bool = False) -> bool:
    return subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=quiet).returncode == 0


def apt_install(*packages: str) -> None:
    if shutil.which("apt-get") and (os.geteuid() == 0 or shutil.which("sudo")):
        apt = [*(["sudo"] if os.geteuid() else []), "apt-get", "-qq"]
        succeeds(*apt, "update")
        succeeds(*apt, "install", "-y", "--no-install-recommends", *packages)


def install(extras: str) -> None:
    if not can_import("pip"):
        if not find_spec("ensurepip"):  # Debian ships it apart
            apt_install("python3-venv")
        if not succeeds(sys.executable, "-m", "venv", BIN.parent):
            sys.exit("Could not make .venv. Install Python's venv module, and run this again.")
    if not succeeds(BIN / "python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}"):
        sys.exit("The installation failed; pip's message is above.")
    # pip compiles a wheel's modules, but not those of a checkout.
    succeeds(BIN / "python", "-m", "compileall", "-q", "worksheet", quiet=True)


def can_import(module: str) -> bool:
    return BIN.exists() and succeeds(BIN / "python", "-c", f"import {module}", quiet=True)


def can_typeset() -> bool:
    return succeeds(BIN / "python", "-c", "from worksheet.pages import pdf; pdf.typesetter()", quiet=True)


def has_pango() -> bool:
    if not can_typeset():
        if brew := shutil.which("brew"):
            succeeds(brew, "install", "pango")
        else:
            apt_install(*PANGO)
    return can_typeset()


def main() -> bool:
    job, *options = sys.argv[1:] or [""]
    if job not in ("example", "test"):
        sys.exit(__doc__)
    install("[test]" if job == "test" else "")
    page = "page.pdf" if has_pango() else "page.html"
    if job == "test":
        return succeeds(BIN / "python", "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", *options)
    if page != "page.pdf":
        print("Pango could not be installed, so the page is HTML. Rendering a PDF prints the install line.")
    return succeeds(BIN / "worksheet", "render", "examples/vendors/worksheet.yaml", "-o", page)


if __name__ == "__main__":
    sys.exit(not main())
