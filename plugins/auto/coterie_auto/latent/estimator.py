"""The latent-class estimator."""

import warnings

import numpy as np

from coterie import RobustClusterer, RowMap, ScoringClusterer
from coterie.arrays import Data, Floats, Ints
from coterie.compute import count_cluster_sizes
from coterie.data import DataKind
from coterie.errors import ClusteringWarning
from coterie.mixture import Classes, Fit, Mixture, add_clear_classes
from coterie.stages import Context
from coterie_auto.latent.density import FeatureDensity
from coterie_auto.latent.diagnostics import depends_on_numbers, is_well_specified
from coterie_auto.latent.features import FeatureEncoder, Features
from coterie_auto.latent.search import choose_classes, fit_classes, reduce_classes


class LatentClasses(ScoringClusterer, RobustClusterer):
    """Latent class analysis of categorical tables, mixed tables and baskets.

    The columns are assumed to be independent within a class. Missing values are ignored, and a row
    with no known value is labeled -1. A column that is a function of another is ignored too.

    Parameters
    ----------
    n_clusters : int, optional
        The number of classes. By default it is estimated, and is 1 for independent columns.
    sample_size : int or None, default=10_000
        The maximum number of rows to fit on. The others are labeled as in `predict`, and are
        searched for clear classes that the sample missed.
    random_state : int, RandomState or None, default=0
        Seeds the sample and the search for clear classes. The other steps are deterministic.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    scoring_ : Classes
        The linear classifier that assigns rows to classes.
    categories_differ_ : bool
        Whether the categories or items have evidence for the classes on their own, or depend on
        the numeric columns.
    is_well_specified_ : bool
        Whether the classes have evidence, and leave no dependence between the columns.

    Examples
    --------
    >>> rows = [["a", "x", "p"]] * 30 + [["b", "y", "q"]] * 20
    >>> LatentClasses().fit(rows).predict([["b", None, "q"], ["c", "z", "r"]])
    array([ 1, -1])
    """

    data_kind = DataKind.SETS
    encoder_: FeatureEncoder
    scoring_: Classes
    categories_differ_: bool
    is_well_specified_: bool = False

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        sample_size: int | None = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def learn_rows(self, X: Data, kind: DataKind) -> Features:
        self.encoder_, rows = FeatureEncoder.fit_encode(X)
        return self.encoder_.drop_redundant_features(rows)

    def find_clusters(self, context: Context) -> Ints:
        mixture, rng = Mixture(context.rows, self.encoder_.item_columns), context.rng("classes")
        requested = self.n_clusters
        fit = fit_classes(mixture, requested) if requested else choose_classes(mixture, rng)
        self.is_well_specified_ = is_well_specified(mixture, fit)
        labels = self._store_fit(fit, context.rows)
        self.categories_differ_ |= depends_on_numbers(mixture, fit)
        return labels

    def refine_labels(self, context: Context, labels: Ints) -> Ints:
        rows, item_columns, requested = context.rows, self.encoder_.item_columns, self.n_clusters
        # Given n_clusters, the search has surplus classes, so it misses only what a sample lacks.
        is_complete, rng = requested and self.sample_indices_ is None, context.rng("births")
        fit = None if is_complete else add_clear_classes(rows, item_columns, labels, rng)
        if fit and requested:
            mixture = Mixture(rows, item_columns)
            fit = reduce_classes(mixture, fit.labels, requested)
            has_more_evidence = fit.evidence > mixture.evaluate(labels[mixture.positions]).evidence
            fit = mixture.balance(fit) if fit.n_classes == requested and has_more_evidence else None
        if fit:
            labels = self._store_fit(fit, rows)

        n_found = len(self.scoring_.offsets)
        if requested is None and n_found == 1:
            self.notes_.append("Found no clusters: no partition has a higher ICL than one class.")
        elif requested is None:
            self.notes_.append(f"Selected {n_found} latent classes by their ICL and separation.")
        elif n_found < requested:
            message = f"Only {n_found} of n_clusters={requested} latent classes are non-empty."
            warnings.warn(f"{message} Decrease n_clusters.", ClusteringWarning, stacklevel=4)
        return labels

    def restore_rows(self, rows: Features, labels: Ints, row_map: RowMap) -> Ints:
        """Order classes of equal size by the user's first row, unless the fit was on a sample."""
        has_ties = not np.diff(count_cluster_sizes(labels)).all()
        if self.sample_indices_ is not None or not has_ties:
            return labels
        self.scoring_ = self.scoring_.by_size(rows)
        return self.label_rows(rows)

    def label_rows(self, rows: Features) -> Ints:
        return self.scoring_.assign(rows)

    def fit_density(self, rows: Features, labels: Ints, weights: Floats | None) -> FeatureDensity:
        return FeatureDensity.from_data(rows, labels, self.encoder_)

    def compute_log_weights(self, rows: Features) -> Floats:
        return self.scoring_.compute_log_weights(rows)

    def _store_fit(self, fit: Fit, rows: Features) -> Ints:
        """Store the classes of `fit`, and return the labels of `rows`."""
        self.scoring_ = fit.classes.by_size(rows)
        self.categories_differ_ = bool(fit.item_evidence > fit.entropy)
        return self.label_rows(rows)
