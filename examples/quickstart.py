"""Analyse the wines, write their report, and score a new wine. Files go to out/."""

from pathlib import Path

import polars as pl

import pcareport

analysis = pcareport.analyze(Path(__file__).with_name("wine.csv"))
print(analysis.eigenvalues.head(6))
print(analysis.loadings)

pcareport.Report(analysis, title="Three Italian cultivars").write("out/wine.html")
analysis.model.save("out/wine-model.json")

# A wine that is average but for its colour, with no reading for proline.
averages = dict(analysis.summary.select("variable", "mean").rows())
new_wine = pl.DataFrame([averages | {"Color intensity": 9.5, "Proline": None}])
print(pcareport.Model.load("out/wine-model.json").transform(new_wine))
