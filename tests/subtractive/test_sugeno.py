import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from scipy.optimize import approx_fprime
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import coterie
from coterie_subtractive import SugenoRegressor, subclust
from coterie_subtractive.fuzzy.least_squares import solve_ridge
from coterie_subtractive.fuzzy.rules import Dataset, Premises
from coterie_subtractive.fuzzy.tuning import compute_squared_error
from tests.subtractive.datasets import make_mackey_glass

X = np.random.default_rng(0).uniform([0, 100], [6, 200], (300, 2))
Y = np.column_stack([np.sin(X[:, 0]) + X[:, 1] / 100, X[:, 0] * X[:, 1]])


def compute_rmse(model, data):
    return root_mean_squared_error(data[1], model.predict(data[0]))


def compute_strengths(rules, X):
    """Return the normalized firing strengths, with the ELSE rule last."""
    memberships = np.exp(-(((X[:, None] - rules.centers) / rules.sigmas) ** 2) / 2)
    strengths = np.column_stack(
        [memberships.prod(axis=2), np.full(len(X), np.exp(rules.log_fallback))]
    )
    return strengths / strengths.sum(axis=1, keepdims=True)


@parametrize_with_checks([SugenoRegressor(), SugenoRegressor(0.8, n_rules=2, tuning_steps=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_premises_are_the_clusters_of_inputs_and_outputs_together():
    radius = [0.3, 0.6, 0.5, 0.9]
    rules = SugenoRegressor(radius).fit(X, Y).rules_
    centers, sigmas = subclust(np.column_stack([X, Y]), radius)
    np.testing.assert_allclose(rules.centers, centers[:, :2])
    np.testing.assert_allclose(rules.sigmas, np.tile(sigmas[:2], (len(centers), 1)))


def test_consequents_are_one_least_squares_fit_on_normalized_strengths():
    model = SugenoRegressor(0.6, alpha=0).fit(X, Y)
    rules, affine = model.rules_, np.column_stack([X, np.ones(len(X))])
    strengths = compute_strengths(rules, X)
    design = (strengths[:, :-1, None] * affine[:, None]).reshape(len(X), -1)
    fallback = strengths[:, -1:] * (X @ rules.slopes[-1] + rules.intercepts[-1])
    expected = fallback + design @ np.linalg.lstsq(design, Y - fallback)[0]
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-6)
    assert strengths[:, -1].max() < 0.01


def test_rule_table_reproduces_predictions():
    model = SugenoRegressor(0.5, tuning_steps=5).fit(X, Y)
    rules, new = model.rules_, X * 1.5 - 20
    consequents = np.einsum("nd,rdo->nro", new, rules.slopes) + rules.intercepts
    expected = np.einsum("nr,nro->no", compute_strengths(rules, new), consequents)
    np.testing.assert_allclose(model.predict(new), expected)


def test_rules_print_in_the_names_and_units_of_the_columns():
    table = pd.DataFrame({"speed": [0, 1, 2, 8, 9, 10], "gear": 3})
    fuel = pd.Series([5, 7, 9, 22, 21, 20], name="fuel")
    rules = SugenoRegressor(0.3, alpha=0).fit(table, fuel).rules_
    assert f"{rules:.2g}".splitlines() == [
        "IF speed is 9 ± 1.1",
        "  THEN fuel = 30 - 1 * speed",
        "IF speed is 1 ± 1.1",
        "  THEN fuel = 5 + 2 * speed",
        "ELSE fuel = 5.8 + 1.6 * speed",
    ]


def test_rules_predict_mackey_glass_and_tuning_improves_them():
    training, test = make_mackey_glass()
    model = SugenoRegressor(0.5).fit(*training)
    untuned = compute_rmse(model, test)
    assert untuned < compute_rmse(LinearRegression().fit(*training), test) / 8
    assert compute_rmse(model.tune(*training), test) < untuned / 2.5


def test_defaults_overfit_less_than_ordinary_least_squares():
    data, target = load_diabetes(return_X_y=True)
    training, test = (data[:220], target[:220]), (data[220:], target[220:])
    linear = compute_rmse(LinearRegression().fit(*training), test)
    assert compute_rmse(SugenoRegressor(0.5, alpha=0).fit(*training), test) > 1.5 * linear
    assert compute_rmse(SugenoRegressor(tuning_steps=30).fit(*training), test) < 1.05 * linear


def test_radius_search_samples_large_data():
    x = np.random.default_rng(0).uniform(0, 6, (4000, 1))
    assert SugenoRegressor(n_rules=4).fit(x, np.sin(x[:, 0])).score(x, np.sin(x[:, 0])) > 0.99


@pytest.mark.parametrize("tuning_steps", [0, 5])
def test_far_from_every_rule_the_prediction_is_the_linear_trend(tuning_steps):
    far = np.array([[50, 150], [3, -1e4], [1e200, 150]])
    model = SugenoRegressor(0.5, tuning_steps=tuning_steps).fit(X, Y)
    np.testing.assert_allclose(model.predict(far), LinearRegression().fit(X, Y).predict(far), 0.02)


@pytest.mark.parametrize("tuning_steps", [0, 5])
def test_constant_columns_are_ignored_and_constant_outputs_kept(tuning_steps):
    padded, model = np.insert(X, 1, 7, axis=1), SugenoRegressor(0.5, tuning_steps=tuning_steps)
    actual = model.fit(padded, np.insert(Y, 0, 3, axis=1)).predict(np.insert(X, 1, 12, axis=1))
    assert (actual[:, 0] == 3).all()
    np.testing.assert_allclose(actual[:, 1:], model.fit(X, Y).predict(X), atol=1e-4)


@pytest.mark.parametrize("alpha", [0, "auto"])
@pytest.mark.parametrize(("targets", "mean"), [([4], 4), ([4] * 130, 4), ([1, 1, 7], 3)])
def test_identical_rows_predict_the_mean(targets, mean, alpha):
    model = SugenoRegressor(alpha=alpha, tuning_steps=2).fit([[1, 2]] * len(targets), targets)
    assert model.predict([[1, 2], [9, 9]]) == pytest.approx(mean)
    assert str(model.rules_).startswith("IF anything")


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e-12)])
def test_result_is_invariant_to_shift_and_scale(shift, scale):
    baseline = SugenoRegressor(0.5).fit(X, Y).predict(X)
    transformed = SugenoRegressor(0.5).fit(X * scale + shift, Y * scale).predict(X * scale + shift)
    np.testing.assert_allclose(transformed / scale, baseline, atol=1e-3)


def test_saved_model_predicts_the_same_and_matches_columns_by_name(tmp_path):
    table, outputs = pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(Y, columns=["c", "d"])
    model = SugenoRegressor(0.5, tuning_steps=3).fit(table, outputs)
    coterie.save(model, tmp_path / "model")
    copy = coterie.load(tmp_path / "model")
    np.testing.assert_array_equal(copy.predict(table[["b", "a"]]), model.predict(table))
    assert " AND d = " in str(copy.rules_)


def test_integer_column_names_are_matched_by_name():
    table = pd.DataFrame(X, columns=[2020, 2021])
    model = SugenoRegressor(0.5).fit(table, Y)
    np.testing.assert_array_equal(model.predict(table[[2021, 2020]]), model.predict(table))


def test_invalid_data_is_rejected():
    with pytest.raises(ValueError, match="Column 'b' has NaN in row 1"):
        SugenoRegressor().fit(pd.DataFrame({"a": [1, 2], "b": [1, None]}), [1, 2])
    with pytest.raises(ValueError, match="y has 1 columns, but the model has 2"):
        SugenoRegressor(0.5).fit(X, Y).tune(X, Y[:, 0])


def test_gradient_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    start, corrections = rng.normal(0, 0.5, (2, 3, 2)), rng.normal(size=(9, 2))
    inputs, residuals = rng.normal(size=(2, 40, 2))
    dataset, premises = Dataset(inputs, None, residuals), Premises(None, None, -3.0)

    def compute_loss(values):
        centers, log_sigmas = values.reshape(start.shape)
        transformed = evolve(premises, centers=centers, sigmas=np.exp(log_sigmas))
        return compute_squared_error(transformed, corrections, dataset)

    expected = approx_fprime(start.ravel(), lambda values: compute_loss(values)[0])
    np.testing.assert_allclose(compute_loss(start)[1].ravel(), expected, atol=1e-3)


@pytest.mark.parametrize("n_terms", [5, 30])
def test_leave_one_out_error_is_that_of_refitting(n_terms):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(20, n_terms))
    targets = design[:, :2] + rng.normal(size=(20, 2))
    actual = solve_ridge(lambda rows: rows, design, targets, None)
    peer = Ridge(actual.alpha, fit_intercept=False)
    np.testing.assert_allclose(actual.coefficients, peer.fit(design, targets).coef_.T)
    predictions = cross_val_predict(peer, design, targets, cv=LeaveOneOut())
    assert actual.error == pytest.approx(np.mean((predictions - targets) ** 2))


def test_centers_come_from_the_sample_and_consequents_from_all_rows():
    model = SugenoRegressor(0.6, alpha=0, sample_size=40).fit(X, Y[:, 0])
    sampled = X[model.sample_indices_]
    assert len(sampled) == 40
    assert np.isclose(model.rules_.centers[:, None], sampled).all(axis=2).any(axis=1).all()
    transformed = Y[:, 0] + ~np.isin(np.arange(len(X)), model.sample_indices_)
    assert SugenoRegressor(0.6, sample_size=40).fit(X, transformed).predict(
        X
    ).mean() == pytest.approx(transformed.mean(), abs=0.01)
