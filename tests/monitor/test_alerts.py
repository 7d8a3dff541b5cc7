import msgspec
import numpy as np
import polars as pl
import pytest

from pcareport.monitor import Memory, Monitor, replay

SUBJECTS = [(slice(5, 6), "row"), (slice(2, None, 4), "group"), (slice(None), "overall")]


def story(weeks, kind):
    """What each week says about the sales of this kind of subject."""
    return [
        " ".join(c.status for c in week.found if (c.kind, c.drivers[0].variable) == (kind, "sales"))
        for week in weeks
    ]


@pytest.mark.parametrize(("stores", "kind"), SUBJECTS)
def test_a_lasting_fall_continues_until_it_is_undone(chain, stores, kind):
    shops = chain(weeks=24)
    shops.values[13:21, stores, 0] /= 2
    weeks = shops.job(12)
    assert story(weeks, kind) == ["", "new", *["continuing"] * 7, "resolved", "", ""]
    late = weeks[8].details[0]
    assert late.since == shops.mondays[13]
    assert late.drivers[0].usual == pytest.approx(shops.values[:13, stores, 0].mean(), rel=0.03)


@pytest.mark.parametrize(("stores", "kind"), SUBJECTS)
def test_a_lasting_step_becomes_the_new_level_and_is_never_back_to_normal(chain, said, stores, kind):
    shops = chain(weeks=27)
    shops.values[12:, stores, 0] *= 1.7
    weeks = shops.job(12)
    assert story(weeks, kind) == ["new", *["continuing"] * 11, "settled", "", ""]
    assert "at a new level" in said(weeks[12])
    assert weeks[14].summary["usual"][0] == pytest.approx(shops.values[-1, :, 0].mean(), rel=0.04)


def test_a_standstill_stays_open_however_long_it_lasts(chain, said):
    shops = chain(weeks=48)
    shops.values[13:45, :, 0] = 0
    weeks = shops.job(13, sum="sales")
    assert story(weeks, "overall") == ["new", *["continuing"] * 31, "resolved", "", ""]
    assert weeks[31].summary["usual"][0] == pytest.approx(shops.values[:13, :, 0].sum(1).mean(), rel=0.04)
    assert "sales still down 100% overall: 0, expected" in said(weeks[31])


def test_a_fall_that_deepens_is_news_again(chain):
    shops = chain(weeks=18)
    shops.values[13:, 5, 0] *= (0.6, 0.6, 0.6, 0.1, 0.1)
    assert story(shops.job(13), "row") == ["new", "continuing", "continuing", "new", "continuing"]


@pytest.mark.parametrize(("stores", "kind"), SUBJECTS)
def test_a_spike_neither_echoes_nor_blinds(chain, stores, kind):
    shops = chain(weeks=16)
    shops.values[12, stores, 0] *= 5
    shops.values[15, stores, 0] *= 0.7
    assert story(shops.job(12), kind) == ["new", "resolved", "", "new"]
    (unaided,) = shops.compare().details
    assert (unaided.kind, unaided.status) == (kind, "new")
    assert unaided.drivers[0].usual == pytest.approx(
        np.delete(shops.values[:15, stores, 0], 12, 0).mean(), rel=0.03
    )


def test_a_store_without_a_row_is_not_resolved(chain):
    shops = chain(weeks=15)
    shops.values[12:, 5, 0] /= 2
    shops.values[13, 5] = np.nan
    weeks = shops.job(12)
    assert story(weeks, "row") == ["new", "unseen", "continuing"]


def test_a_store_is_not_resolved_because_all_the_others_fell_too(chain):
    shops = chain(weeks=14)
    shops.values[12, 5, 0] /= 2
    shops.values[13, :, 0] /= 2
    weeks = shops.job(12)
    assert (story(weeks, "row"), story(weeks, "overall")) == (["new", "continuing"], ["", "new"])


def test_a_swing_to_the_other_side_is_new_and_not_resolved(chain):
    shops = chain(weeks=14)
    shops.values[12:, 5, 0] *= (2, 0.5)
    assert story(shops.job(12), "row") == ["new", "new"]


def test_a_second_kpi_of_a_changed_store_is_new(chain, listed):
    shops = chain(weeks=14)
    shops.values[12:, 5, 0] /= 2
    shops.values[13, 5, 4] /= 2
    assert listed(shops.job(12)[1].changes) == [
        ("row", "s5", "stock", "new"),
        ("row", "s5", "sales", "continuing"),
    ]


def test_a_change_of_structure_is_followed_too(chain):
    shops = chain(weeks=15, stores=80)
    usual = np.median(shops.values[:12, :, 0], axis=0)
    shops.values[12:14, :, 0] = usual**2 / shops.values[12:14, :, 0]
    assert story(shops.job(12), "structure") == ["new", "continuing", "resolved"]


@pytest.mark.parametrize(("stores", "kind"), SUBJECTS)
def test_without_a_memory_the_baseline_says_since_when(chain, stores, kind):
    shops = chain()
    shops.values[-3:, stores, 0] /= 2
    assert shops.compare().changes.select("kind", "status", "since").rows() == [
        (kind, "continuing", shops.mondays[-3])
    ]


def test_memory_survives_json_and_a_week_run_again_is_still_new(chain):
    shops = chain()
    shops.values[-1, 5, 0] /= 2
    (first,) = shops.job(12)
    memory = msgspec.json.decode(msgspec.json.encode(first.memory), type=Memory)
    assert memory == first.memory
    again = Monitor(first.history, first.options).compare(first.start, memory)
    assert again.changes.equals(first.changes)


def test_the_first_week_says_that_nothing_can_be_judged(chain, said):
    first, second = chain(weeks=2).job(0)
    assert (first.judged, first.changes.height, first.week_components) == ((), 0, None)
    assert "There is no earlier period yet" in said(first)
    assert first.summary["usual"].null_count() == 6
    assert first.analysis.rows_used == 24
    assert "It takes 4 earlier periods" in said(second)


def test_a_rise_is_not_carried_on_through_the_fall_that_ends_it():
    level = np.concatenate([0.05 * np.arange(34), np.full(20, 0.9)])
    sales = 1000 * np.exp(level + 0.02 * np.random.default_rng(0).standard_normal(54))
    weeks = pl.date(2025, 1, 6) + pl.duration(weeks=pl.int_range(54))
    history = pl.DataFrame({"sales": sales}).with_columns(week=weeks)
    expected = [one.summary["usual"][0] for one in replay(history, start="2025-09-01", sum="sales")]
    assert len(expected) == 20 and max(expected) < 1.2 * sales.max()


def test_the_ebb_of_a_wave_is_soon_the_new_level(chain):
    shops = chain(weeks=50)
    shops.values[28:42, :, 0] *= np.geomspace(1, 1.03**14, 14)[:, None] ** np.linspace(1, 2.5, 14)[:, None]
    assert story(shops.job(42), "overall")[:4] == ["new", "continuing", "settled", ""]
