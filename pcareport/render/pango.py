"""Loading WeasyPrint, or saying how to get the Pango library that it needs. Run it to check a machine."""

import platform
import sys
from contextlib import redirect_stdout, suppress
from io import StringIO
from typing import Any

from pcareport.errors import NoPdfEngine

COMMANDS = {
    "Darwin": "brew install pango",
    "Windows": "install MSYS2, then in its shell: pacman -S mingw-w64-x86_64-pango",
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "suse": "sudo zypper install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "sudo apk add pango harfbuzz-subset",
}


def load_weasyprint() -> Any:
    try:
        with redirect_stdout(StringIO()):  # its own advice, printed when Pango is missing
            import weasyprint
    except OSError as error:
        raise NoPdfEngine(
            "Writing a PDF needs the Pango library, which is not installed. Every other format works. "
            + _advice()
        ) from error
    return weasyprint


def _advice() -> str:
    systems = [platform.system()]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    command = next((COMMANDS[system] for system in systems if system in COMMANDS), None)
    return f"To get it: {command}" if command else "Install your system's pango package."


if __name__ == "__main__":
    try:
        load_weasyprint()
    except NoPdfEngine as missing:
        sys.exit(str(missing))
