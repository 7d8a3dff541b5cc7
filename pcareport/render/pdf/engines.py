"""Choosing a PDF engine that loads, or saying why none does and how to get one."""

import platform
import sys
from contextlib import redirect_stdout, suppress
from importlib import import_module
from io import StringIO

from pcareport.errors import NoPdfEngine
from pcareport.render.pdf.printer import Printer

NAMES = {"weasyprint": "WeasyPrint", "plutoprint": "PlutoPrint"}
GET_PANGO = {
    "Darwin": "brew install pango, then export DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib",
    "Windows": "install MSYS2, run pacman -S mingw-w64-ucrt-x86_64-pango in its shell, and set "
    r"WEASYPRINT_DLL_DIRECTORIES to C:\msys64\ucrt64\bin",
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "suse": "sudo zypper install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "sudo apk add pango harfbuzz-subset",
}


def load_printer(wanted: str) -> Printer:
    if choose(wanted) == "weasyprint":
        from pcareport.render.pdf.weasy import WeasyPrinter

        return WeasyPrinter()
    from pcareport.render.pdf.pluto import PlutoPrinter

    return PlutoPrinter()


def choose(wanted: str) -> str:
    """Import the engine that is `wanted`, or for "auto" the first that loads, and give its name."""
    failures = {}
    for name in NAMES if wanted == "auto" else (wanted,):
        try:
            with redirect_stdout(StringIO()):  # WeasyPrint's own advice, printed when Pango is missing
                import_module(name)
        except Exception as error:  # a Pango that is too old raises neither ImportError nor OSError
            failures[name] = error
        else:
            return name
    causes = " ".join(_cause(name, error) for name, error in failures.items())
    remedies = [_remedy(name, error) for name, error in reversed(failures.items())]
    advice = (
        "; or else: ".join(filter(None, remedies))
        or "Use WeasyPrint, as PlutoPrint has no build for this system."
    )
    raise NoPdfEngine(f"No PDF can be made, though every other format works. {causes} To mend it: {advice}")


def _is_absent(name: str, error: Exception) -> bool:
    return isinstance(error, ModuleNotFoundError) and error.name == name


def _cause(name: str, error: Exception) -> str:
    if _is_absent(name, error):
        return f"{NAMES[name]} is not installed."
    said = " ".join(str(error).partition("Additionally,")[0].split()).rstrip(".")
    if name == "weasyprint" and not isinstance(error, ImportError):
        return f"WeasyPrint could not load the system's Pango library ({said})."
    return f"{NAMES[name]} could not be loaded ({said})."


def _remedy(name: str, error: Exception) -> str | None:
    if name == "weasyprint" and not isinstance(error, ImportError):
        systems = [platform.system()]
        with suppress(OSError):
            release = platform.freedesktop_os_release()
            systems += [release["ID"], *release.get("ID_LIKE", "").split()]
        return next((GET_PANGO[one] for one in systems if one in GET_PANGO), "install your system's pango")
    if name == "plutoprint" and not _has_plutoprint_wheel():
        return None
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {'' if _is_absent(name, error) else '--force-reinstall '}{name}"


def _has_plutoprint_wheel() -> bool:
    match platform.system(), platform.machine():
        case "Linux", "x86_64":
            return platform.libc_ver()[0] == "glibc"
        case "Darwin", "arm64":
            return int(platform.mac_ver()[0].partition(".")[0] or 0) >= 15
        case system:
            return system == ("Windows", "AMD64")
