"""The manual's code runs as written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pypdfium2
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
# Installing and measuring are for .ci/run and the benchmarks.
NOT_RUN = ("pip ", "make ", "python benchmarks/")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=name)
def test_the_code_runs(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("out"))
    lines = [
        line for block in blocks(page, "sh") for line in block.splitlines() if not line.startswith(NOT_RUN)
    ]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command in (
        ["sh", "-ec", "\n".join(lines)],
        [sys.executable, "-c", "\n".join(blocks(page, "python"))],
    ):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_samples_are_current(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("samples"))
    subprocess.run([sys.executable, tmp_path / "examples/make_samples.py"], check=True)
    made, kept = ({path.name for path in top.glob("examples/samples/*")} for top in (tmp_path, ROOT))
    assert made == kept
    for name in sorted(name for name in made if name.endswith(".pdf")):
        fresh, stored = (letters(top / "examples/samples" / name) for top in (tmp_path, ROOT))
        assert fresh == stored, f"{name} is stale: run make samples"


def letters(path):
    """Not the digits, whose last may differ by machine, nor the order, as lines may break elsewhere."""
    with closing(pypdfium2.PdfDocument(path)) as document:
        text = "".join(page.get_textpage().get_text_range() for page in document)
    return Counter(character for character in text if character.isalpha())
