import os
from pathlib import Path

import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose

import pcareport


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_dask_cluster_that_loses_a_worker_gives_the_local_result(themed, tmp_path):
    class DieOnce(WorkerPlugin):
        """Ends the first worker that starts a third file, in the middle of it."""

        def __init__(self, marker):
            self.marker, self.started = marker, 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 3 and not Path(self.marker).exists():
                Path(self.marker).touch()
                os._exit(1)

    paths = [tmp_path / f"part{index}.parquet" for index in range(12)]
    for path, part in zip(paths, (themed(12_000, 8) + 1e6).iter_slices(1000), strict=True):
        part.write_parquet(path)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            local_directory=tmp_path,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **on_loopback,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(DieOnce(str(tmp_path / "died")))
        remote = pcareport.fit(paths, executor=client.get_executor())
    local = pcareport.fit(paths)
    assert (tmp_path / "died").exists()
    assert remote.rows_used == local.rows_used == 12_000
    assert_allclose(remote.pca.values, local.pca.values, rtol=1e-12)
    assert_allclose(remote.pca.vectors, local.pca.vectors, atol=1e-10)
