"""A Sugeno fuzzy model identified by subtractive clustering (Chiu 1994)."""

from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from coterie import stored
from coterie.arrays import Data, Floats, Ints
from coterie.compute import using_threads
from coterie.data import NumericEncoder, get_column_names, match_columns
from coterie.parameters import AUTO, COUNT, NONE, Number, is_auto
from coterie.preprocessing import ColumnScaling
from coterie_subtractive.estimator import SubtractiveClustering
from coterie_subtractive.fuzzy.premise_search import fit_premises, search_radius
from coterie_subtractive.fuzzy.rule_table import RuleTable
from coterie_subtractive.fuzzy.rules import Dataset, Premises, append_intercept, fit_trend
from coterie_subtractive.fuzzy.targets import as_targets, get_target_names
from coterie_subtractive.fuzzy.tuning import tune_premises
from coterie_subtractive.sampling import MAX_ROWS_EUCLIDEAN

PARAMETER_RULES = {
    "n_rules": COUNT | NONE,
    "alpha": Number(at_least=0) | AUTO,
    "tuning_steps": Number(at_least=0, whole=True),
    "validation_fraction": Number(at_least=0, below=1),
}


@stored("sugeno-regressor")
class SugenoRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Fuzzy rules with linear consequents, one for each subtractive cluster of ``[X y]``.

    The prediction is the mean of the rules' consequents, weighted by their firing strengths. Far
    from all rules, it is the linear trend of the training data.

    Parameters
    ----------
    influence_radius : float, sequence of float or "auto", default "auto"
        The radius of a rule as a fraction of the range, or one for each input and then each output.
        "auto" evaluates a range of radii, and keeps the one with the lowest leave-one-out error.
    squash_factor, accept_ratio, reject_ratio : float
        As for `SubtractiveClustering`.
    n_rules : int, optional
        The number of rules. It overrides `accept_ratio` and `reject_ratio`.
    alpha : float or "auto", default "auto"
        The ridge penalty that shrinks the consequents toward the trend; 0 is ordinary least
        squares. "auto" selects the one with the lowest leave-one-out error.
    tuning_steps : int, default 0
        The number of steps of `tune` to run at the end of `fit`.
    validation_fraction : float, default 0.2
        The fraction of the rows that tuning holds out to select its best step. With 0, it validates
        on the training rows, which overfits noisy data.
    sample_size : int, None or "auto", default "auto"
        The maximum number of rows among which the rules' centers are selected. The consequents are
        fitted on all rows. "auto" is 100,000 with an automatic radius, and None otherwise.
    random_state : int, default 0
        The seed for sampling and for the validation split.
    n_jobs : int, optional
        The number of threads; all cores by default.

    Attributes
    ----------
    rules_ : RuleTable
        The rules in the original units. Print it to read them.
    influence_radius_ : float or float array
        The resolved `influence_radius`.
    alpha_ : float
        The resolved `alpha`.
    sample_indices_ : int array or None
        The indices of the clustered rows, or None if all rows were clustered.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 101)[:, None]
    >>> model = SugenoRegressor(n_rules=2).fit(x, np.abs(x[:, 0])).tune(x, np.abs(x[:, 0]))
    >>> model.predict([[-0.8], [0.5]]).round(1)
    array([0.8, 0.5])
    """

    alpha_: float
    corrections_: Floats
    encoder_: NumericEncoder
    influence_radius_: float | Floats
    input_scaling_: ColumnScaling
    output_scaling_: ColumnScaling
    premises_: Premises
    sample_indices_: Ints | None
    target_names_: list[str]
    target_shape_: tuple[int, ...]
    trend_: Floats

    def __init__(
        self,
        influence_radius: ArrayLike = "auto",
        squash_factor: float = 1.25,
        accept_ratio: float = 0.5,
        reject_ratio: float = 0.15,
        *,
        n_rules: int | None = None,
        alpha: float | str = "auto",
        tuning_steps: int = 0,
        validation_fraction: float = 0.2,
        sample_size: int | Literal["auto"] | None = "auto",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.influence_radius = influence_radius
        self.squash_factor = squash_factor
        self.accept_ratio = accept_ratio
        self.reject_ratio = reject_ratio
        self.n_rules = n_rules
        self.alpha = alpha
        self.tuning_steps = tuning_steps
        self.validation_fraction = validation_fraction
        self.sample_size = sample_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: Data) -> Self:
        """Find the rules by clustering, and fit their consequents.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_inputs)
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)

        Returns
        -------
        self
        """
        for name, rule in PARAMETER_RULES.items():
            rule.check(name, getattr(self, name))
        vars(self).pop("corrections_", None)  # a failed fit must not appear fitted
        self.encoder_, points = NumericEncoder.fit_encode(X)
        validate_data(self, X, y, skip_check_array=True)
        if (names := get_column_names(X)) is not None:  # scikit-learn records only string names
            self.feature_names_in_ = names
        targets = as_targets(y, len(points))
        self.target_names_, self.target_shape_ = get_target_names(y), np.asarray(y).shape[1:]
        self.input_scaling_ = ColumnScaling.from_range(points)
        self.output_scaling_ = ColumnScaling.from_range(targets)
        inputs = self.input_scaling_.transform(points)
        outputs = self.output_scaling_.transform(targets)
        with using_threads(self.n_jobs):
            self.trend_ = fit_trend(inputs, outputs)
            dataset, clusterer = self._make_dataset(inputs, outputs), self._make_clusterer()
            if is_auto(self.influence_radius):
                radius = search_radius(clusterer, dataset, check_random_state(self.random_state))
                clusterer.set_params(influence_radius=radius)
            self.premises_ = fit_premises(clusterer, dataset)
            self.influence_radius_ = clusterer.influence_radius_
            self.sample_indices_ = clusterer.sample_indices_
            self._fit_consequents(dataset)
        return self.tune(X, y, self.tuning_steps) if self.tuning_steps else self

    def tune(self, X: Data, y: Data, n_steps: int = 100) -> Self:
        """Optimize the centers and sigmas of the memberships, then refit the consequents.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_inputs)
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        n_steps : int, default 100
            The maximum number of L-BFGS iterations.

        Returns
        -------
        self
        """
        COUNT.check("n_steps", n_steps)
        inputs = self._transform_inputs(X)
        targets = as_targets(y, len(inputs), len(self.target_names_))
        dataset = self._make_dataset(inputs, self.output_scaling_.transform(targets))
        parts = dataset.split(self.validation_fraction, check_random_state(self.random_state))
        with using_threads(self.n_jobs):
            self.premises_ = tune_premises(self.premises_, *parts, self.alpha_, n_steps)
            self._fit_consequents(dataset)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags: Tags = super().__sklearn_tags__()  # type: ignore[no-untyped-call]
        tags.input_tags.sparse = True
        return tags

    def predict(self, X: Data) -> Floats:
        """Predict the outputs.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_inputs)

        Returns
        -------
        array of shape (n_rows,) or (n_rows, n_outputs)
            With as many dimensions as the training `y`.
        """
        with using_threads(self.n_jobs):
            inputs = self._transform_inputs(X)
            outputs = append_intercept(inputs) @ self.trend_
            outputs += self.premises_.compute_corrections(inputs, self.corrections_)
        targets = self.output_scaling_.inverse_transform(outputs)
        return targets.reshape(-1, *self.target_shape_)

    @property
    def rules_(self) -> RuleTable:
        """The rules in the original units."""
        check_is_fitted(self)
        default_names = [f"x{column}" for column in range(self.encoder_.n_columns)]
        names = [str(name) for name in getattr(self, "feature_names_in_", default_names)]
        coefficients = self.trend_, self.corrections_
        table = RuleTable.from_premises(self.premises_, *coefficients, names, self.target_names_)
        return table.to_original_units(self.input_scaling_, self.output_scaling_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "corrections_")

    def _make_clusterer(self) -> SubtractiveClustering:
        default_size = MAX_ROWS_EUCLIDEAN if is_auto(self.influence_radius) else None
        return SubtractiveClustering(
            self.influence_radius,
            self.squash_factor,
            self.accept_ratio,
            self.reject_ratio,
            normalize=False,
            n_clusters=self.n_rules,
            sample_size=default_size if is_auto(self.sample_size) else self.sample_size,
            random_state=self.random_state,
        )

    def _transform_inputs(self, X: Data) -> Floats:
        check_is_fitted(self)
        points = self.encoder_.encode(match_columns(X, getattr(self, "feature_names_in_", None)))
        return self.input_scaling_.transform(points)

    def _make_dataset(self, inputs: Floats, outputs: Floats) -> Dataset:
        return Dataset(inputs, outputs, outputs - append_intercept(inputs) @ self.trend_)

    def _fit_consequents(self, dataset: Dataset) -> None:
        alpha = None if is_auto(self.alpha) else float(self.alpha)
        self.corrections_, self.alpha_, _ = self.premises_.fit_corrections(dataset, alpha)
