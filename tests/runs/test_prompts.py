"""One id must stand for one question, though each system words its prompts in its own way."""

import numpy as np
import pandas as pd
import pytest

import worksheet

WORDS = [f"w{number}" for number in range(3000)]


def questions(seed, words=12):
    random = np.random.default_rng(seed)
    return [f"What is the {' '.join(random.choice(WORDS, words))}?" for _ in range(60)]


ASKED = questions(0)
UNLIKE = {
    "other": questions(1),
    "reversed": ASKED[::-1],
    "shifted": [*ASKED[:40], *ASKED[41:], "One more of them"],
}
ALIKE = {
    "instructions": [f"You are careful. {text} Think it through, then answer." for text in ASKED],
    "retrieval": [
        f"{context} Given that: {text}" for context, text in zip(questions(2, 200), ASKED, strict=True)
    ],
    "cut short": [text[:30] for text in ASKED],
    "a name": ["support prompt version two"] * 60,
}


def rows(column, texts, **more):
    return pd.DataFrame({"task": range(60), column: texts, "passed": [0, 1] * 30} | more)


def in_one_table(column, first, second):
    runs = pd.concat([rows(column, first, system="a"), rows(column, second, system="b")])
    return {"runs": runs, "arms": {"a": {"system": "a"}, "b": {"system": "b"}}}


def in_two(column, first, second):
    return {"arms": {"a": {"runs": rows(column, first)}, "b": {"runs": rows(column, second)}}}


def in_a_join(column, first, second):
    return {
        "runs": {"path": rows(column, first).drop(columns="passed"), "join": rows(column, second)},
        "arms": {"a": {}},
    }


LAYOUTS = {in_one_table: "ambiguous", in_two: "task-mismatch", in_a_join: "join-mismatch"}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("column", "second"), [("input", "other"), ("prompt", "reversed"), ("query", "shifted")]
)
def test_different_questions_under_one_id_are_refused(layout, column, second):
    with pytest.raises(worksheet.WorksheetError) as caught:
        worksheet.evaluate(layout(column, [f"Answer briefly: {text}" for text in ASKED], UNLIKE[second]))
    assert [found.code for found in caught.value.findings] == [LAYOUTS[layout]]
    assert column in caught.value.findings[0].remedy


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("second", ALIKE)
def test_each_system_may_have_its_own_prompt(layout, second):
    assert worksheet.evaluate(layout("prompt", ASKED, ALIKE[second])).arms["a"].delivered.value == 0.5


def test_an_input_that_counts_tokens_is_no_question():
    assert worksheet.evaluate(in_two("input", range(60), range(100, 160))).arms["b"].tasks == 60
