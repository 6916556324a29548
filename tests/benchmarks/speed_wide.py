"""Fitting and explaining a table of 50 x 10,000, against one of 10,000 x 50."""

from contextlib import redirect_stdout, suppress
from io import StringIO

import numpy as np
import pandas as pd

import coterie
from coterie.cli.app import main
from tests.benchmarks.harness import Result, measure_seconds, run
from tests.benchmarks.speed_tables import write_temporary_csv

WIDE_SHAPE = 50, 10_000


def make_groups(n_rows, n_columns, n_text_columns):
    """Return three groups of rows, whose text columns agree with the group in 80% of the rows."""
    rng, groups = np.random.default_rng(0), np.arange(n_rows) % 3
    values = 2 * rng.normal(size=(3, n_columns))[groups] + rng.normal(size=(n_rows, n_columns))
    frame = pd.DataFrame(values.round(4)).add_prefix("gene_")
    for name in frame.columns[:n_text_columns]:
        codes = np.where(rng.random(n_rows) < 0.8, groups, rng.integers(3, size=n_rows))
        frame[name] = np.array(["red", "green", "blue"])[codes]
    return frame


def time_fit_and_explain(data):
    model = coterie.make("auto")
    fit_seconds = measure_seconds(lambda: model.fit(data))
    return {"Fit": fit_seconds, "Explain": measure_seconds(lambda: coterie.explain(model, data))}


def time_command(frame):
    def run_command():
        with redirect_stdout(StringIO()), suppress(SystemExit):
            main(["cluster", str(path)])

    with write_temporary_csv(frame) as path:
        return {"`coterie cluster`": measure_seconds(run_command)}


def compare_shapes(n_text_columns, inputs):
    """Yield the times on 50 x 10,000 cells beside those on 10,000 x 50."""
    frames = [make_groups(*shape, n_text_columns) for shape in (WIDE_SHAPE, WIDE_SHAPE[::-1])]
    for name, time_workloads in inputs.items():
        wide, tall = map(time_workloads, frames)
        for action in wide:
            yield Result(
                f"{action}, 50 x 10,000 as {name} with {n_text_columns} text columns",
                f"{wide[action]:.3g} s",
                f"10,000 x 50 {tall[action]:.3g} s",
                f"{wide[action] / tall[action]:.2f}x its time",
            )


def fit_wide_numbers():
    inputs = {"an array": lambda frame: time_fit_and_explain(frame.to_numpy())}
    yield from compare_shapes(
        0, inputs | {"a DataFrame": time_fit_and_explain, "CSV": time_command}
    )


def fit_wide_mixed():
    yield from compare_shapes(5, {"a DataFrame": time_fit_and_explain, "CSV": time_command})


CASES = [fit_wide_numbers, fit_wide_mixed]

if __name__ == "__main__":
    run(CASES)
