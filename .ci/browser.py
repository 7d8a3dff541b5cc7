"""Open the HTML reports in Chromium: no console error, no request, and no sideways scroll on a phone."""

import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

import pcareport

EXAMPLES = Path(__file__).parent.parent / "examples"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def results():
    wine = pcareport.read(EXAMPLES / "wine.csv")
    yield "wine", pcareport.analyze(wine, rotate="varimax")
    yield (
        "long-names",
        pcareport.analyze(wine.rename(lambda name: name.replace(" ", "_") * 9), method="covariance"),
    )
    weeks = pcareport.read(EXAMPLES / "weekly" / "kpis.csv")
    last = pl.col("week") == pl.col("week").max()
    yield "week", pcareport.compare(weeks.filter(~last), weeks.filter(last), label="store", group="region")


def faults(browser, path):
    for width in (360, 1280):
        page = browser.new_page(viewport={"width": width, "height": 800})
        found = []
        page.on("console", lambda message, found=found: found.append(f"console: {message.text}"))
        page.on("pageerror", lambda error, found=found: found.append(f"error: {error}"))
        page.on("request", lambda request, found=found: found.append(request.url))
        page.goto(path.as_uri())
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"scrolls sideways at {width} px")
        yield from (fault for fault in found if fault != path.as_uri() and not fault.startswith("data:"))
        page.close()


def main():
    problems = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, result in results():
            for lang in ("en", "ja"):
                path = pcareport.Report(result, lang=lang).write(Path(folder, f"{name}-{lang}.html"))
                problems += [f"{path.name}: {fault}" for fault in faults(browser, path)]
    print("\n".join(problems) or "The pages open cleanly in Chromium.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
