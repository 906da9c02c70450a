import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def version_1(tmp_path):
    """A folder in which release 0.1.0 locked a plan, wrote each kind of page, and locked again."""
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        for member in archive:
            if member.isfile():
                path = tmp_path / member.name
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())
    return tmp_path
