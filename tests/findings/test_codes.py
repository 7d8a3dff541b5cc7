"""Every note can be seen in the source, and so checked against the catalogues."""

import ast
from pathlib import Path
from string import Formatter

import pytest

from pcareport.text import resources

PACKAGE = Path(__file__).parents[2] / "pcareport"
SOURCES = [path for path in sorted(PACKAGE.rglob("*.py")) if path.name != "notes.py"]


def calls(path):
    tree = ast.parse(path.read_text("utf-8"))
    tables = {
        node.targets[0].id: node.value
        for node in tree.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("note", "Note"):
            yield node, tables


def codes(node, tables):
    match node:
        case ast.Constant(value=code):
            return [code]
        case ast.IfExp(body=first, orelse=second):
            return codes(first, tables) + codes(second, tables)
        case ast.Subscript(value=ast.Name(id=name)) if name in tables:
            return [code for value in tables[name].values for code in codes(value, tables)]
        case ast.Call(func=ast.Attribute(value=ast.Name() as table, attr="get"), args=[_, default]):
            return codes(ast.Subscript(table), tables) + codes(default, tables)
    raise AssertionError(f"line {node.lineno}: {ast.unparse(node)} is a computed code")


def test_only_findings_make_notes():
    assert {path.parent.name for path in SOURCES if any(calls(path))} == {"findings"}


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize(
    "path", [path for path in SOURCES if "findings" in path.parts], ids=lambda path: path.name
)
def test_every_note_has_a_sentence_that_it_can_fill(path, lang):
    catalogue = resources.catalogue(lang, None)
    for call, tables in calls(path):
        given = {keyword.arg for keyword in call.keywords}
        for code in codes(call.args[0], tables):
            needed = {field for _, field, _, _ in Formatter().parse(catalogue[code]) if field}
            assert None in given or needed <= given, code
