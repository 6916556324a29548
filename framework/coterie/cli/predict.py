"""The `coterie predict` command."""

from pathlib import Path
from typing import Annotated

import typer

from coterie.cli import options
from coterie.cli.outputs import ROWS_OPTION, ExtraColumns, OutputOptions
from coterie.errors import ParameterError
lazy from coterie import detect_drift, load
lazy from coterie.cli import summary
lazy from coterie.cli.progress import show_progress
lazy from coterie.io.reading import read_matching_table
lazy from coterie.tables import Format, TableClusterer, read_table

MODEL_HELP = "A file from `coterie cluster --model` or `coterie.save`."


def predict_file(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    file: options.File,
    *,
    output: Annotated[Path, ROWS_OPTION],
    extra_columns: ExtraColumns,
    plugins: options.Plugins = None,
    read_options: options.ReadOptions,
) -> None:
    """Assign the rows of a file to the clusters of a saved model."""
    outputs = OutputOptions(output)
    outputs.validate_paths([model, file, *(plugins or [])])
    clusterer = load(model)
    if not hasattr(clusterer, "predict"):
        raise ParameterError(f"The algorithm in {model} can't label new rows. Fit another one.")
    extra_columns.require_supported(clusterer, has_output=True)

    arguments, has_roles = read_options.to_arguments(), isinstance(clusterer, TableClusterer)
    if has_roles and not read_options.role:
        roles = clusterer.schema_.role_specs
        table = read_matching_table(file, roles, arguments.get("format", Format()))
    else:
        table = read_table(file, **arguments)
    summary.print_lines(summary.describe_table(table, file), err=outputs.uses_stdout)
    with show_progress():
        data = table if has_roles else table.features
        labels = clusterer.predict(data)
        drift = detect_drift(clusterer, data, labels=labels)
        lines = [*summary.describe_clusters(labels, {}), *summary.describe_drift(drift)]
        if has_roles:
            known_values = clusterer.schema_.spellings
            lines += summary.describe_unseen_values(clusterer.features(table), known_values)
        columns = extra_columns.compute(clusterer, data, labels, is_training_data=False)
        lines += outputs.write_files(clusterer, table, labels, columns, Path(file).name)
    summary.print_lines(lines, err=outputs.uses_stdout)
