import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import pcareport


@pytest.fixture
def iris(fixtures):
    table = pd.read_csv(fixtures / "r/iris.csv")
    return table.select_dtypes("float"), table["Species"]


def test_the_scores_are_scikit_learns_but_for_the_sign_and_the_divisor(iris):
    measures = iris[0].to_numpy()
    theirs = make_pipeline(StandardScaler(), PCA(3)).fit(measures[::2]).transform(measures[1::2])
    ours = pcareport.Transformer(3).fit(measures[::2]).transform(measures[1::2])
    assert np.abs(ours) == pytest.approx(np.abs(theirs) * np.sqrt(74 / 75))


def test_it_is_cloned_tuned_and_pickled_in_a_pipeline(iris):
    pipeline = make_pipeline(pcareport.Transformer(), LogisticRegression())
    search = GridSearchCV(clone(pipeline), {"transformer__components": [1, 3]}, cv=3).fit(*iris)
    assert search.best_params_ == {"transformer__components": 3}
    assert pickle.loads(pickle.dumps(search)).score(*iris) > 0.9


def test_set_output_gives_only_named_scores_on_the_callers_index(iris):
    table = iris[0].assign(kind=iris[1]).set_axis(pd.Index(range(300, 0, -2), name="plant"))
    table.iloc[3, 0] = np.nan
    step = pcareport.Transformer(2, rotate="varimax")
    scores = step.set_output(transform="pandas").fit_transform(table)
    assert list(scores) == ["RC1", "RC2"] and scores.index.equals(table.index) and scores.notna().all().all()
    assert step.set_output(transform="polars").fit_transform(pl.from_pandas(table)).columns == list(scores)


def test_a_blank_in_one_row_does_not_change_the_scores_of_the_others(iris):
    step = pcareport.Transformer(2, rotate="promax", log=[iris[0].columns[2]]).fit(iris[0])
    holed = iris[0].copy()
    holed.iloc[0, 0] = np.nan
    assert step.transform(holed)[1:] == pytest.approx(step.transform(iris[0])[1:])


def test_a_column_that_looks_like_a_key_is_a_feature_all_the_same(iris):
    table = iris[0].assign(id=range(1, 151), constant=1.0)
    assert pcareport.Transformer(2).fit(table).model_.variables == (*iris[0], "id")


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(pcareport.Transformer(), on_fail=None)
    assert len(results) > 30
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []


def test_scikit_learn_is_optional():
    script = "import sys; sys.modules['sklearn'] = None\nfrom pcareport import *\nTransformer()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith("Run: pip install scikit-learn\n")
