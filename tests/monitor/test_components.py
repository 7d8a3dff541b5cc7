import numpy as np
import pytest
from msgspec.structs import replace

from pcareport.monitor import Monitor
from pcareport.monitor.components import match
from pcareport.monitor.memory import Axis


def test_the_axes_are_the_baselines_alone(chain):
    shops = chain()
    shops.values[-1] *= 3
    found = shops.compare(components=2).components
    rows = shops.values[:-1].reshape(-1, 6)
    values, vectors = np.linalg.eigh(np.corrcoef(rows.T))
    assert found.eigenvalues["eigenvalue"].to_list() == pytest.approx(values[:-3:-1])
    scores = (shops.values[-1] - rows.mean(0)) / rows.std(0, ddof=1) @ vectors[:, -1]
    assert abs(found.scores.filter(period="current", label="s3")["PC1"].item()) == pytest.approx(
        abs(scores[3])
    )
    last = found.trends.filter(week=shops.mondays[-1])
    assert last["group"].to_list() == [None, "r0", "r1", "r2", "r3"]
    assert last["PC1"].abs().to_list()[:2] == pytest.approx(np.abs([scores.mean(), scores[::4].mean()]))


def test_last_weeks_order_signs_and_names_are_kept(chain):
    shops = chain(weeks=14)
    first, second = shops.job(12)
    one, two, *rest = first.memory.axes
    turned = Axis({name: -weight for name, weight in one.vector.items()}, one.leaders[::-1])
    memory = replace(first.memory, axes=(two, turned, *rest))
    found = Monitor(first.history, first.options).compare(second.start, memory).components
    plain = second.components.loadings
    assert found.loadings["PC1"].to_list() == pytest.approx(plain["PC2"].to_list())
    assert found.loadings["PC2"].to_list() == pytest.approx((-plain["PC1"]).to_list())
    assert found.leaders[:2] == (two.leaders, one.leaders[::-1])


def test_a_week_that_repeats_the_baseline_has_its_components(chain):
    shops = chain(weeks=2)
    shops.values[1] = shops.values[0]
    result = shops.compare()
    week = result.week_components
    assert week.angle == pytest.approx(0, abs=1e-4)
    assert week.eigenvalues["week"].to_list() == pytest.approx(week.eigenvalues["baseline"].to_list())
    assert week.loadings["PC2"].to_list() == pytest.approx(result.components.loadings["PC2"].to_list())


def test_two_axes_never_claim_the_same_match():
    order, congruence = match(np.array([[0.8, -0.75], [0.6, -0.66]]), np.eye(2))
    assert (order.tolist(), np.sign(congruence).tolist()) == ([0, 1], [1, -1])


def test_the_components_take_the_logarithms_that_were_asked_for(chain):
    shops = chain()
    found = shops.compare(transform="log", components=2).components
    values = np.linalg.eigvalsh(np.corrcoef(np.log(shops.values[:-1].reshape(-1, 6)).T))
    assert found.eigenvalues["eigenvalue"].to_list() == pytest.approx(values[:-3:-1])
