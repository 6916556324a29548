from contextlib import contextmanager

from distributed import Client, LocalCluster


@contextmanager
def start_loopback_client(**options):
    """Yield a client of two worker processes, with no dashboard, that listen on 127.0.0.1 only."""
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=scheduler,
            **options,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
