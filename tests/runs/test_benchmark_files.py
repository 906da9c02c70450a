"""The benchmark times files that are read rightly."""

import pytest

from tests.benchmarks.traces import MAKERS, passes, write
from tests.runs.reading import numbers, read


@pytest.mark.parametrize("name", MAKERS)
def test_every_attempt_is_read(name, tmp_path):
    keys = MAKERS[name][1]
    table = read(tmp_path, write(name, 20, tmp_path).name, **keys)
    expected = [True if "pass_when" in keys else passes(n) for n in range(20)]
    assert sorted(numbers(table, "passed", "generate")) == sorted(expected)
    assert table.batches[0].files[0].format == name.removesuffix("-prompts")
    assert not table.findings
