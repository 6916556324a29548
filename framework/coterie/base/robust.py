"""A fit that depends neither on the order of the rows, nor on extreme rows, nor on the sample."""

from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from coterie.arrays import Bools, Data, Floats, Ints, Rows
from coterie.base.clusterer import Clusterer
from coterie.base.composition import get_data_kind
from coterie.base.isolation import IsolatedGroups, find_isolated_groups
from coterie.compute import order_rows
from coterie.compute.sampling import MIN_CLUSTER_SAMPLE, sample_clusters
from coterie.data import DataKind, select_rows
from coterie.messages import format_count
from coterie.preprocessing import ColumnScaling
from coterie.preprocessing.extremes import MagnitudeLimit, find_extreme_rows, fit_magnitude_limit
from coterie.stages.base import Context
from coterie.stages.partitioners import close_gaps
from coterie.stages.similarities import Euclidean


class RowMap(NamedTuple):
    """The correspondence between the rows that were fitted and the user's rows."""

    order: Ints
    """The user's index of each row that the sample was drawn from."""

    inverse: Ints
    """For each row of ``sample_indices_``, or of the data, its index in ``context.rows``, or -1."""

    def reorder(self, values: Ints) -> Ints:
        """Return one value for each fitted row in the user's order, with -1 for excluded rows."""
        return np.append(values, -1)[self.inverse]


class RobustClusterer(Clusterer):
    """A clusterer whose `find_clusters` receives the rows in a canonical order, without outliers.

    Shuffling the rows does not change the partition. For dense numeric rows, there are three more
    steps. A few rows far beyond all the others are excluded, and labeled as by `predict`. Values
    too large or too small to square are rescaled by a power of two. Isolated groups that the fit
    merged with others become clusters, numbered last, and the remaining rows are fitted again. If
    `n_clusters` is given, such groups are instead added to the sample of a second fit.

    A subclass implements `label_rows`, and stores any scaling of the columns in ``scaling_``.

    Attributes
    ----------
    isolated_groups_ : tuple of IsolatedGroups
        The clusters that were found outside of `find_clusters`, one entry for each refit.
    magnitude_limit_ : MagnitudeLimit or None
        The rescaling, which `encode` applies. Fitted coordinates are in its units.
    """

    isolated_groups_: tuple[IsolatedGroups, ...] = ()
    magnitude_limit_: MagnitudeLimit | None = None

    def is_robust(self, stages: dict[str, Any]) -> bool:
        """Return whether a fit with the unresolved `stages` takes any of these steps."""
        return True

    def clean_rows(self, rows: Rows, stages: dict[str, Any]) -> Rows:
        """Return the encoded `rows` without what must affect neither their order nor the fit."""
        return rows

    def should_isolate(self, stages: dict[str, Any]) -> bool:
        """Return whether a fit with the unresolved `stages` searches for isolated groups."""
        return type(stages.get("similarity", Euclidean())) is Euclidean

    def restore_rows(self, rows: Rows, labels: Ints, row_map: RowMap) -> Ints:
        """Convert the fitted attributes that refer to ``context.rows`` to the user's rows.

        Parameters
        ----------
        rows : array or CSR array
            All encoded rows, in the user's order.
        labels : int array
            Their labels, including those of the isolated groups.
        row_map : RowMap

        Returns
        -------
        labels : int array
            The same partition. The clusters may be renumbered, if `label_rows` agrees.
        """
        return labels

    def is_replayable(self) -> bool:
        return not self.isolated_groups_  # each refit chose its own values

    def encode(self, X: Data) -> Rows:
        return self._limit_rows(super().encode(X))

    def _limit_rows(self, rows: Rows) -> Rows:
        return self.magnitude_limit_.transform(rows) if self.magnitude_limit_ else rows

    def _predict_rows(self, rows: Rows) -> Ints:
        labels, first_label = self.label_rows(rows), self.n_clusters_
        for groups in reversed(self.isolated_groups_):  # an earlier fit's groups take precedence
            first_label -= len(groups.centers)
            indices = groups.assign(rows)
            labels = np.where(indices < 0, labels, first_label + indices)
        return labels

    def _fit_rows(self, full_context: Context, stages: dict[str, Any]) -> Ints:
        context, kind = full_context, get_data_kind(self)
        if not self.is_robust(stages) or kind == DataKind.PRECOMPUTED:
            return super()._fit_rows(context, stages)
        context = evolve(context, rows=self.clean_rows(context.rows, stages))
        n_rows = context.rows.shape[0]
        is_regular = np.ones(n_rows, bool) if context.weights is None else context.weights > 0
        is_extreme = np.zeros(n_rows, bool)
        if is_dense := kind == DataKind.NUMERIC and isinstance(context.rows, np.ndarray):
            is_extreme[is_regular] = find_extreme_rows(_filter_rows(context.rows, is_regular))
            is_extreme &= np.sum(is_regular & ~is_extreme) >= (self.n_clusters or 1)
            is_regular &= ~is_extreme
            context = self._limit_magnitudes(context, is_regular)
        if n_extreme := int(is_extreme.sum()):
            count = format_count(n_extreme, "row")
            context.notes.append(f"Excluded {count} with extreme values from the fit.")

        order, extremes = _sort_rows(context, is_regular), _sort_rows(context, is_extreme)
        while True:
            rows = select_rows(context.rows, np.append(order, extremes))
            weights = None if context.weights is None else context.weights[order]
            ordered_context = evolve(context, rows=rows[: len(order)], weights=weights)
            labels = self._fit_sample(ordered_context, stages)
            if not (is_dense and self.should_isolate(stages)):
                break
            if getattr(stages.get("stop"), "n_clusters", self.n_clusters):
                labels = self._resample_groups(ordered_context, stages, labels)
                break
            if not (is_isolated := self._isolate_groups(rows, labels, context)).any():
                break
            extremes = extremes[~is_isolated[len(order) :]]
            order = order[~is_isolated[: len(order)]]
        return self._label_all_rows(context.rows, order, labels)

    def _limit_magnitudes(self, context: Context, is_regular: Bools) -> Context:
        self.magnitude_limit_ = limit = fit_magnitude_limit(context.rows, is_regular)
        if limit and limit.exponent:
            context.notes.append(
                f"Multiplied the values by 2^{limit.exponent}, so that their squares are "
                "representable. Fitted coordinates are in those units."
            )
        return evolve(context, rows=limit.transform(context.rows)) if limit else context

    def _find_groups(self, rows: Floats, labels: Ints, context: Context) -> IsolatedGroups | None:
        scaling: ColumnScaling | None = getattr(self, "scaling_", None)
        points = scaling.transform(rows) if scaling else rows
        groups = find_isolated_groups(points, labels, context.rng("isolation"))
        return evolve(groups, scaling=scaling) if groups else None

    def _isolate_groups(self, rows: Floats, labels: Ints, context: Context) -> Bools:
        """Store the isolated groups of `rows`, and flag their members. Extreme rows come last."""
        labels = np.append(labels, np.full(len(rows) - len(labels), -1))
        groups = self._find_groups(rows, labels, context)
        # A ring around one repeated row encloses every row, which would leave none to fit.
        if groups is None or (is_isolated := groups.assign(rows) >= 0)[labels >= 0].all():
            return np.zeros(len(rows), bool)
        self.isolated_groups_ += (groups,)
        return is_isolated

    def _resample_groups(self, context: Context, stages: dict[str, Any], labels: Ints) -> Ints:
        """If the fit merged isolated groups, refit with enough rows of each group and cluster."""
        if self.sample_indices_ is None or context.weights is not None:
            return labels
        if not (groups := self._find_groups(context.rows, labels, context)):
            return labels
        members = groups.assign(context.rows)
        parts = close_gaps(np.where(members < 0, len(groups.centers) + 1 + labels, members))
        counts = np.bincount(parts[self.sample_indices_], minlength=parts.max() + 1)
        if not (is_rare := counts[parts] < MIN_CLUSTER_SAMPLE).any():
            return labels
        return self._fit_sample(context, stages, sample_clusters(np.where(is_rare, parts, -1), 0))

    def _label_all_rows(self, rows: Rows, order: Ints, ordered_labels: Ints) -> Ints:
        """Return the labels of the user's rows, and convert the fitted attributes to those rows."""
        n_isolated = sum(len(groups.centers) for groups in self.isolated_groups_)
        self.n_clusters_ = int(ordered_labels.max()) + 1 + n_isolated
        inverse = np.full(rows.shape[0], -1)
        inverse[order] = np.arange(len(order))
        labels = ordered_labels[inverse]
        if len(excluded := np.flatnonzero(inverse < 0)):
            labels[excluded] = self._predict_rows(rows[excluded])
        if self.sample_indices_ is not None:
            inverse = np.argsort(sample := order[self.sample_indices_])
            self.sample_indices_ = sample[inverse]
        labels = self.restore_rows(rows, labels, RowMap(order, inverse))
        if n_isolated:
            self.notes_.append(
                f"A search of all rows found {format_count(n_isolated, 'more cluster')}, each "
                "surrounded by a gap. The other notes describe the fit to the remaining rows."
            )
        return labels


def _filter_rows(rows: Rows, is_selected: Bools) -> Rows:
    return rows if is_selected.all() else rows[is_selected]


def _sort_rows(context: Context, is_selected: Bools) -> Ints:
    """Return the indices of the selected rows, in canonical order."""
    if not len(indices := np.flatnonzero(is_selected)):
        return indices
    weights = None if context.weights is None else context.weights[indices]
    return indices[order_rows(_filter_rows(context.rows, is_selected), weights)]
