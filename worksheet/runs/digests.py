"""Digests that stand in for text that must not leave the run data: prompts and completions."""

import hashlib
import re

_LONGEST_NAME = 64
_LONGEST_ID = 160
_MOST_WORDS = 5
_LONGEST_UNSPACED = 16  # in scripts that put no spaces between words
_FIRST_UNSPACED_LETTER = "\u0e00"  # Thai; Chinese and Japanese come later
_SENTENCE_ENDS = ("?", "!", ".", "\uff1f", "\uff01", "\u3002")


def digest(text: str) -> str:
    """A short name for this text, the same in every file and release."""
    return "#" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def is_digest(text: str) -> bool:
    """Whether this text stands in for another."""
    return bool(re.fullmatch("#[0-9a-f]{16}", text))


def shown_task(task: str) -> str:
    """A task's id as it may be passed on: itself, or a digest if it is really a prompt."""
    return digest(task) if _is_prompt(task) else task


def _is_prompt(task: str) -> bool:
    words = task.split()
    if len(task) > _LONGEST_ID or "\n" in task:
        return True
    if not task.isascii():
        unspaced = sum(letter.isalpha() and letter >= _FIRST_UNSPACED_LETTER for letter in task)
        if unspaced > _LONGEST_UNSPACED:
            return True
    if len(words) < 2:
        return False
    return len(words) > _MOST_WORDS or len(task) > _LONGEST_NAME or task.endswith(_SENTENCE_ENDS)
