"""A pattern is compiled only when it is used, so a slip in a rare one would otherwise wait for a user."""

import pickle
import pkgutil
import re
from importlib import import_module

import worksheet
from worksheet.patterns import regex


def test_every_pattern_compiles():
    names = [module.name for module in pkgutil.walk_packages(worksheet.__path__, "worksheet.")]
    modules = [import_module(name) for name in names if not name.endswith("__main__")]
    values = [value for module in modules for value in vars(module).values()]
    compiled = [value.pattern for value in values if type(value) is type(regex(""))]
    assert len(compiled) > 50


def test_a_pattern_keeps_its_flags_even_in_another_process():
    pattern = regex("total", re.IGNORECASE)
    assert pattern.fullmatch("TOTAL") and pickle.loads(pickle.dumps(pattern)).fullmatch("TOTAL")
