"""Rebuild the sample reports, and the README's picture of them."""

import os
from pathlib import Path

import polars as pl
import pypdfium2
from PIL import Image

import pcareport

os.environ["SOURCE_DATE_EPOCH"] = "1799020800"  # a fixed date on page one, so that only a real change shows

HERE = Path(__file__).parent
SAMPLES = HERE / "samples"
GAP = 14

wine = pcareport.Report(pcareport.analyze(HERE / "wine.csv"), title="The chemistry of 178 wines")
cafes = pcareport.Report(pcareport.analyze(HERE / "cafes_ja.csv"), title="カフェ36店舗の特徴", lang="ja")
weeks = pcareport.read(HERE / "weekly" / "kpis.csv")
last = pl.col("week") == pl.col("week").max()
comparison = pcareport.compare(weeks.filter(~last), weeks.filter(last), label="store", group="region")
weekly = pcareport.Report(comparison, title="Store KPIs")

paths = [
    report.write(SAMPLES / name)
    for name, report in (("wine.pdf", wine), ("cafes_ja.pdf", cafes), ("weekly.pdf", weekly))
]
pages = [pypdfium2.PdfDocument(path)[0].render(scale=1.1).to_pil() for path in paths]
width, height = pages[0].size
picture = Image.new("RGB", (len(pages) * (width + GAP) + GAP, height + 2 * GAP), "#d9dfe5")
for index, page in enumerate(pages):
    picture.paste(page, (GAP + index * (width + GAP), GAP))
picture.save(SAMPLES / "first-pages.png", optimize=True)
