"""The rule for cached and reasoning tokens, against calls whose true counts are known."""

import random
from itertools import product

import pytest

from tests.runs.reading import numbers, table_of
from worksheet.runs.token_counts import whole_counts


@pytest.mark.parametrize(("cache_left_out", "reasoning_left_out"), list(product([False, True], repeat=2)))
def test_a_total_gives_the_true_counts_in_a_log_and_in_a_table(cache_left_out, reasoning_left_out, tmp_path):
    chance = random.Random(1)
    rows, true = [], []
    for task in range(100):
        fresh, cache, shown, reasoning = chance.sample(range(1, 999), 4)
        true.append((fresh + cache, shown + reasoning))
        given = fresh if cache_left_out else fresh + cache
        made = shown if reasoning_left_out else shown + reasoning
        parts = {"cache": cache, "reasoning": reasoning, "total": sum(true[-1])}
        for convention in (False, True):
            counts = whole_counts(
                given, made, **parts, cache_is_beside=convention, reasoning_is_beside=convention
            )
            assert counts == (*true[-1], 0)
        rows.append(f"{task},1,{given},{made},{cache},{reasoning},{parts['total']}")
    header = "task,passed,prompt_tokens,completion_tokens,cache_read_tokens,reasoning_tokens,total_tokens"
    table = table_of(tmp_path, "\n".join([header, *rows]))
    assert list(zip(numbers(table, "input_tokens"), numbers(table, "output_tokens"), strict=True)) == true


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"cache": 60, "reasoning": 5, "total": None}, (100, 10, 0)),
        ({"cache": 60, "reasoning": 5, "total": None, "cache_is_beside": True}, (160, 10, 0)),
        ({"cache": 600, "reasoning": 50, "total": None}, (700, 60, 0)),
        ({"cache": 600, "reasoning": 0, "total": 110}, (700, 10, 0)),
        ({"cache": 60, "reasoning": 0, "total": 150, "cache_is_beside": True}, (100, 10, 40)),
        ({"cache": 60, "reasoning": 0, "total": 1010}, (100, 10, 900)),
    ],
)
def test_where_the_total_does_not_tell(parts, expected):
    assert whole_counts(100, 10, **parts) == expected
