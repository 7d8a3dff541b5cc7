"""Open the HTML reports in Chromium: they load cleanly, fit a phone, and their plots answer the reader."""

import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl
from playwright.sync_api import expect, sync_playwright

import pcareport

EXAMPLES = Path(__file__).parent.parent / "examples"
MARKUP = '</script><img src=x onerror="alert(1)">'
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


def place(plot, row):
    """Where a row of a plot is on the screen."""
    return plot.evaluate(
        """(svg, row) => {
            const { xs, ys } = JSON.parse(svg.dataset.targets);
            const at = new DOMPoint(xs[row], ys[row]).matrixTransform(svg.getScreenCTM());
            return [at.x, at.y];
        }""",
        row,
    )


def try_the_script(browser, folder):
    wine = pcareport.read(EXAMPLES / "wine.csv")
    analysis = pcareport.analyze(wine.with_columns(pl.col("Wine").replace("Wine 116", MARKUP)))
    report, row = pcareport.Report(analysis), 115
    score = f"PC2 {analysis.scores['PC2'][row]:.2f}".replace("-", "−")
    notebook = Path(folder, "notebook.html")
    notebook.write_text(f'<meta charset="utf-8">{report._repr_html_()}', "utf-8")
    for path, touch in ((report.write(Path(folder, "script.html")), True), (notebook, False)):
        page = browser.new_page(viewport={"width": 390 if touch else 1280, "height": 1800}, has_touch=touch)
        page.goto(path.as_uri())
        frame = page.frames[-1]
        plot, tip = frame.locator("svg[data-targets]:visible").first, frame.locator(".tip")
        plot.scroll_into_view_if_needed()
        x, y = place(plot, row)
        if touch:
            page.touchscreen.tap(x, y)
        else:
            corner = page.locator("iframe").bounding_box()
            page.mouse.move(x + corner["x"], y + corner["y"])
        expect(tip).to_be_visible()
        expect(tip).to_contain_text(f"{MARKUP}Cultivar 2")
        expect(tip).to_contain_text(score)
        expect(frame.locator("img")).to_have_count(0)

        search, answer = frame.get_by_role("searchbox").first, frame.get_by_role("status").first
        search.click()
        expect(tip).to_be_hidden()
        for typed, rings, told in (
            ("ｗｉｎｅ 17", 1, "Wine 17 ·"),
            ("ine 17", 10, "9 more"),
            ("beer", 0, "No row"),
        ):
            search.fill(typed)
            expect(plot.locator(".ring")).to_have_count(rings)
            expect(answer).to_contain_text(told)

        entry = plot.get_by_role("button", name="Cultivar 3")
        entry.click()
        assert plot.locator(".veil + path").get_attribute("d").count("M") == 48
        entry.press("Enter")
        expect(plot.locator(".veil")).to_have_count(0)
        page.close()

    texts = []
    for scripted in (True, False):
        page = browser.new_page(java_script_enabled=scripted)
        page.goto(Path(folder, "script.html").as_uri())
        texts.append((page.locator("main").inner_text().split(), page.locator("svg path").count()))
    assert texts[0] == texts[1], "The page is not complete without its script."


def main():
    problems = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for name, result in results():
            for lang in ("en", "ja"):
                path = pcareport.Report(result, lang=lang).write(Path(folder, f"{name}-{lang}.html"))
                problems += [f"{path.name}: {fault}" for fault in faults(browser, path)]
        try_the_script(browser, folder)
    print("\n".join(problems) or "The pages open cleanly in Chromium, and their script works.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
