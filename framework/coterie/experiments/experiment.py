"""`compare`: every algorithm on every data set."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from coterie.experiments.candidates import Grid, make_candidates
from coterie.experiments.comparison import Comparison
from coterie.experiments.planning import make_plan
from coterie.experiments.runner import TIME_LIMIT, Runner
from coterie.experiments.runs import Job
from coterie.experiments.scoring import MetricSpecs, find_metrics
from coterie.experiments.sources import load_datasets
from coterie.parameters import COUNT, FLAG, Number
from coterie.registry.discovery import load_plugin

if TYPE_CHECKING:
    from distributed import Client


def compare(
    algorithms: Any,
    datasets: Any,
    *,
    grid: Grid | None = None,
    seeds: int | Iterable[int] = 1,
    true_k: bool = False,
    label: str | None = None,
    preprocess: Any = "auto",
    metrics: MetricSpecs = (),
    noise: str = "singletons",
    plugins: Iterable[str | Path] = (),
    time_limit: float | None = TIME_LIMIT,
    folder: str | PathLike[str] | None = None,
    n_jobs: int | None = None,
    client: "Client | None" = None,  # noqa: UP037 - `inspect.signature` must work without Dask
    isolate: bool = True,
) -> Comparison:
    """Run each algorithm, at each point of a grid, on each data set, with each seed.

    Parameters
    ----------
    algorithms : list, or dict by name
        Each is a registered name, "module:Class", a recipe or its TOML file, any scikit-learn
        estimator, or a function that takes the data and returns the labels.
    datasets : list, or dict by name
        Each is an array, a DataFrame, baskets, a pair ``(X, y)``, a file, a directory of files,
        the name of a scikit-learn set or generator, or a dict of a ``source`` and its options.
    grid : dict of lists, or a list of such dicts
        ``"test__alpha"`` varies in each algorithm that has it; ``"rock__theta"`` only in that one.
    seeds : int or list of int, default 1
        How many values of ``random_state`` to use, or which.
    true_k : bool, default False
        Set ``n_clusters``, or a mixture's ``n_components``, to the number of reference classes.
        Such runs are marked.
    label : str, optional
        The column of reference classes in files and DataFrames. No `fit` sees it.
    preprocess : name, transformer or list of them, default "auto"
        With "auto", each algorithm gets the data as `coterie.tables.TableClusterer` prepares it.
        Steps replace the automatic scaling for all algorithms alike: "standard", "minmax",
        "robust", "log", "clip", "none" or any transformer. Missing numbers are imputed first.
    metrics : list of names or functions
        Metrics in addition to ARI, AMI, NMI, silhouette and those of plugins: "accuracy", "nca",
        "purity", "neg-k-error", "dbcv", "calinski-harabasz", "neg-davies-bouldin" or your own.
    noise : {"singletons", "cluster", "nearest"}, default "singletons"
        How the rows labeled -1 are scored: each alone, all as one cluster, or each in the cluster
        of the nearest clustered row.
    plugins : list of paths
        Python files to pass to `coterie.load_plugin` first.
    time_limit : float or None, default 600
        Seconds for a fit and its scoring, without compilation.
    folder : path, optional
        The directory of the results. Runs that have finished there are not repeated.
    n_jobs : int, optional
        The number of concurrent runs, each on one thread; by default one for each core.
    client : distributed.Client, optional
        Run on this Dask cluster.
    isolate : bool, default True
        If False, run in this process, where a debugger works and nothing stops a hang or a crash.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> comparison = compare(["kmeans", "hdbscan"], ["moons"], true_k=True, isolate=False)
    >>> comparison.ranking().index.tolist()
    ['hdbscan', 'kmeans (true k)']
    """
    runner = Runner(time_limit, folder, n_jobs, client, isolate)
    FLAG.check("true_k", true_k)
    for path in [plugins] if isinstance(plugins, str | Path) else plugins:
        load_plugin(path)
    candidates = make_candidates(algorithms, grid or {}, true_k)
    job = Job(None, find_metrics(metrics), None, runner.effective_time_limit, noise)
    seeds = _list_seeds(seeds)
    loaded = load_datasets(datasets, label=label, preprocess=preprocess)
    return runner.run(*make_plan(candidates, loaded, seeds, job))


def _list_seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    """Return the distinct seeds that a count or an iterable specifies."""
    if not isinstance(seeds, Iterable):
        COUNT.check("seeds", seeds)
        return range(seeds)
    distinct_seeds = list(dict.fromkeys(seeds))
    COUNT.check("The number of seeds", len(distinct_seeds))
    for seed in distinct_seeds:
        Number(at_least=0, whole=True).check("Each seed", seed)
    return [int(seed) for seed in distinct_seeds]
