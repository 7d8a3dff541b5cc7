import platform
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

import pcareport
from pcareport import Report
from pcareport.errors import NoPdfEngine
from pcareport.render.pdf import engines

NO_PANGO = OSError("cannot load library 'libgobject-2.0-0': error 0x7e.  Additionally, ctypes found none")
NO_PLUTO = ModuleNotFoundError("No module named 'plutoprint'", name="plutoprint")


@pytest.fixture
def failing(monkeypatch):
    """Makes the import of each named engine raise its error."""

    def fail(**errors):
        class Finder:
            def find_spec(self, name, *_):
                if name in errors:
                    raise errors[name]

        for name in errors:
            monkeypatch.delitem(sys.modules, name, raising=False)
        monkeypatch.setattr(sys, "meta_path", [Finder(), *sys.meta_path])

    return fail


def test_weasyprint_is_the_default():
    assert engines.choose("auto") == "weasyprint"


@pytest.mark.parametrize("engine", ["plutoprint"], indirect=True)
def test_without_pango_plutoprint_steps_in_unless_weasyprint_was_asked_for(engine, failing, themed, printed):
    failing(weasyprint=NO_PANGO)
    analysis = pcareport.analyze(themed())
    assert "cairo" in printed(Report(analysis, sections=["summary"])).get_metadata_value("Producer")
    with pytest.raises(NoPdfEngine, match="Pango"):
        Report(analysis, pdf_engine="weasyprint").to_pdf()


@pytest.mark.parametrize(
    ("system", "machine", "pango", "pluto"),
    [
        ("Windows", "AMD64", r"mingw-w64-ucrt-x86_64-pango.*WEASYPRINT_DLL_DIRECTORIES", True),
        ("Darwin", "x86_64", "brew install pango.*DYLD_FALLBACK_LIBRARY_PATH", False),
        ("Linux", "aarch64", "apt-get install libpango", False),
    ],
)
def test_with_neither_engine_the_commands_suit_the_system(
    failing, monkeypatch, system, machine, pango, pluto
):
    failing(weasyprint=NO_PANGO, plutoprint=NO_PLUTO)
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "ubuntu", "ID_LIKE": "debian"})
    with pytest.raises(
        NoPdfEngine, match=rf"libgobject.*0x7e\).*PlutoPrint is not installed.*{pango}"
    ) as caught:
        engines.choose("auto")
    assert ("pip install plutoprint" in str(caught.value)) == pluto


def test_pango_is_not_blamed_for_another_fault(failing):
    failing(
        weasyprint=ModuleNotFoundError("No module named 'cffi'", name="cffi"),
        plutoprint=ImportError("bad DLL"),
    )
    with pytest.raises(NoPdfEngine, match=r"cffi.*bad DLL.*--force-reinstall weasyprint") as caught:
        engines.choose("auto")
    assert "pango" not in str(caught.value).lower()


def test_with_neither_engine_no_file_is_left_and_a_message_carries_the_page(failing, themed, tmp_path):
    failing(weasyprint=NO_PANGO, plutoprint=NO_PLUTO)
    report = Report(pcareport.analyze(themed()), title="t")
    with pytest.raises(NoPdfEngine):
        report.write(tmp_path / "t.pdf")
    assert not list(tmp_path.iterdir())
    with pytest.warns(UserWarning, match="attached as HTML"):
        assert [part.get_filename() for part in report.to_email().iter_attachments()] == ["t.html"]


@pytest.mark.parametrize(
    ("system", "machine", "brought"),
    [
        ("win32", "AMD64", True),
        ("win32", "ARM64", False),
        ("darwin", "x86_64", False),
        ("linux", "aarch64", False),
    ],
)
def test_a_plain_install_brings_plutoprint_only_on_windows_x64(root, system, machine, brought):
    listed = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    (wanted,) = [Requirement(line) for line in listed if line.startswith("plutoprint")]
    assert wanted.marker.evaluate({"sys_platform": system, "platform_machine": machine}) == brought
