"""Enumeration of an experiment's runs, each keyed by a digest of what its result depends on."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from attrs import evolve

from coterie.errors import ParameterError
from coterie.experiments.candidates import Candidate, format_value
from coterie.experiments.datasets import Dataset
from coterie.experiments.estimators import adapt_to_distances
from coterie.experiments.fingerprints import compute_digest, describe, get_package_versions
from coterie.experiments.local_modules import compute_module_checksums
from coterie.experiments.records import Plan
from coterie.experiments.runs import Job, Task


def make_plan(
    candidates: Sequence[Candidate], datasets: Sequence[Dataset], seeds: Sequence[int], job: Job
) -> tuple[Plan, dict[str, Task]]:
    """Return the plan, and its tasks by key in data set order. `job` holds the shared settings."""
    compute_checksums = cache(compute_module_checksums)

    def compute_fingerprint(*values: Any) -> str:
        modules: set[str] = set()
        description = describe(values, modules)
        return compute_digest([description, {name: compute_checksums(name) for name in modules}])

    shared = compute_fingerprint(job.metrics, job.blind_metric, job.noise)
    packages, recipes = dict[str, str](), []
    for candidate in candidates:
        packages |= (versions := get_package_versions(type(candidate.estimator).__module__))
        recipes.append(compute_fingerprint(candidate.estimator, versions))
    runs, tasks = [], {}
    for dataset in datasets:
        data = [dataset.checksum, compute_fingerprint(dataset.stage)]
        for candidate, recipe in zip(candidates, recipes, strict=True):
            candidate_job = _make_job(job, candidate, dataset)
            columns = {
                "dataset": dataset.name,
                "algorithm": candidate.name,
                "family": candidate.family,
                "true_k": bool(candidate_job.true_k_params),
                "params": {name: _format_cell(value) for name, value in candidate.point.items()},
            }
            for seed in seeds:
                key = compute_digest([shared, data, recipe, seed])
                runs.append({"key": key, **columns, "seed": seed})
                tasks[key] = Task(key, candidate_job, seed, dataset)
    summaries = [dataset.summarize() for dataset in datasets]
    projections = {dataset.name: dataset.project_sample() for dataset in datasets}
    return Plan(packages, list(job.metrics), summaries, runs, projections, job.noise), tasks


def _make_job(template: Job, candidate: Candidate, dataset: Dataset) -> Job:
    estimator = candidate.estimator
    job = evolve(
        template, estimator=adapt_to_distances(estimator) if dataset.is_precomputed else estimator
    )
    if job.true_k_params and not dataset.references:
        raise ParameterError(
            f"{candidate.name} needs the true k, but {dataset.name} has no reference "
            "labels. Name their column with --label."
        )
    return job


def _format_cell(value: Any) -> float | str:
    return value if isinstance(value, int | float) else format_value(value)
