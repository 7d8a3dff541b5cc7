"""What help(), an editor and a type checker see of the public names."""

import inspect
from operator import attrgetter

import pytest

import pcareport
from pcareport.options import CompareOptions, Options, ReadOptions, ReportOptions

TAKERS = [
    ("analyze", Options),
    ("fit", Options),
    ("compare", CompareOptions),
    ("read", ReadOptions),
    ("Report.__init__", ReportOptions),
    ("Model.transform", ReadOptions),
    ("Model.transform_batches", ReadOptions),
    ("Model.standardize", ReadOptions),
]


@pytest.mark.parametrize(("name", "options"), TAKERS)
def test_every_option_is_a_documented_keyword(name, options):
    function = attrgetter(name)(pcareport)
    for option in options.__struct_fields__:
        assert inspect.signature(function).parameters[option].kind is inspect.Parameter.KEYWORD_ONLY
        assert f"    {option}: " in function.__doc__


@pytest.mark.parametrize("name", [name for name in pcareport.__all__ if not name.endswith("Error")])
def test_every_public_name_has_an_example(name):
    assert "Example" in getattr(pcareport, name).__doc__
