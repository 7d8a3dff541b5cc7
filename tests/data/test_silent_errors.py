"""Small look-alikes of real files that were once misread. Their figures were computed without pcareport."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import pcareport

FOLDER = Path(__file__).parents[1] / "fixtures" / "silent-errors"
CASES = json.loads((FOLDER / "expected.json").read_text("utf-8"))
REFUSED = {"correlation-matrix.csv", "joined-exports.csv", "two-currencies.csv"}


@pytest.mark.parametrize("name", sorted(CASES.keys() - REFUSED))
def test_file_gives_an_accepted_reading(name):
    case = CASES[name]
    model = pcareport.fit(FOLDER / name, missing="drop", transpose="options" in case)
    (reading,) = (one for one in case["accept"] if one["variables"] == len(model.variables))
    assert model.rows_used == reading["rows_used"]
    np.testing.assert_allclose(model.pca.values[:3], reading["eigenvalues"], rtol=1e-6)
    assert set(case.get("names", ())) <= set(model.variables)


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_refusal_names_the_cause(name):
    with pytest.raises(pcareport.DataError) as refusal:
        pcareport.fit(FOLDER / name)
    assert all(word in str(refusal.value).replace(name, "") for word in CASES[name]["refusal_names"])


@pytest.mark.parametrize("name", sorted(CASES.keys() - REFUSED))
def test_saved_model_scores_its_own_file_as_the_analysis_did(name, tmp_path):
    analysis = pcareport.analyze(FOLDER / name, missing="drop", transpose="options" in CASES[name])
    analysis.model.save(tmp_path / "model.json")
    again = pcareport.Model.load(tmp_path / "model.json").transform(FOLDER / name)
    if again.height > analysis.scores.height:
        again = again.filter(
            pcareport.read(FOLDER / name).select(pl.all_horizontal(pl.all().is_not_null()))[:, 0]
        )
    np.testing.assert_allclose(again["PC1"], analysis.scores["PC1"], atol=1e-9)
