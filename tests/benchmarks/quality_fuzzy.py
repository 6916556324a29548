"""Sugeno rules against scikit-learn's regressors, and the variants against the plain method."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, make_blobs, make_friedman1, make_moons
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from coterie_subtractive import SubtractiveClustering, SugenoRegressor
from tests.benchmarks.harness import SHARED_DATA, Result, run
from tests.subtractive.datasets import make_mackey_glass, make_unequal_spreads


def format_rmse(model, test):
    return f"{root_mean_squared_error(test[1], model.predict(test[0])):.3g}"


def compare_tuning(task, model, training, test, n_steps):
    untuned = format_rmse(model.fit(*training), test)
    tuned = format_rmse(model.tune(*training, n_steps), test)
    workload = f"{task} RMSE, radius {model.influence_radius}, {len(model.rules_)} rules"
    return Result(workload, f"{untuned}; {tuned} after {n_steps} tuning steps")


def measure_mackey_glass_prediction():
    training, test = make_mackey_glass()
    for radius, n_steps in ("auto", 100), (0.5, 100), (0.5, 1000):
        yield compare_tuning("Mackey-Glass", SugenoRegressor(radius), training, test, n_steps)
    for peer in [
        LinearRegression(),
        KNeighborsRegressor(),
        RandomForestRegressor(random_state=0),
        HistGradientBoostingRegressor(),
        SVR(C=10, epsilon=0.001),
        MLPRegressor(solver="lbfgs", max_iter=2000, tol=1e-7, random_state=0),
        GaussianProcessRegressor(RBF() + WhiteKernel(1e-3, (1e-10, 1)), normalize_y=True),
    ]:
        model = make_pipeline(StandardScaler(), peer).fit(*training)
        yield Result("Mackey-Glass RMSE", "", f"{type(peer).__name__} {format_rmse(model, test)}")


def measure_noisy_regression():
    for task, (X, y) in {
        "Friedman 1": make_friedman1(1000, noise=1, random_state=0),
        "Diabetes": load_diabetes(return_X_y=True),
    }.items():
        training, test = (X[::2], y[::2]), (X[1::2], y[1::2])
        peers = [LinearRegression(), RandomForestRegressor(random_state=0)]
        errors = [
            f"{type(peer).__name__} {format_rmse(peer.fit(*training), test)}" for peer in peers
        ]
        ours = compare_tuning(task, SugenoRegressor(), training, test, 100)
        yield ours._replace(peer=", ".join(errors))


def compare_with_plain(workload, samples, **stages):
    ours, plain = (
        np.mean([adjusted_rand_score(y, model.fit_predict(X)) for X, y in samples])
        for model in (SubtractiveClustering(**stages), SubtractiveClustering())
    )
    return Result(f"{workload}, mean ARI of {len(samples)}", f"{ours:.3f}", f"plain {plain:.3f}")


def measure_adaptive_potential():
    shapes = [(n_features, n_clusters) for n_features in (2, 5, 20) for n_clusters in (2, 3, 5)]
    samples = [make_unequal_spreads(100 + seed, *shape) for seed, shape in enumerate(shapes * 3)]
    yield compare_with_plain("adaptive, spreads from 1 to 15", samples, potential="adaptive")


def measure_geodesic_similarity():
    for noise in 0.05, 0.1:
        samples = [make_moons(300, noise=noise, random_state=100 + seed) for seed in range(10)]
        yield compare_with_plain(
            f"geodesic, moons of noise {noise}", samples, similarity="geodesic"
        )


def measure_knn_agreement():
    def read_real_data(name):
        return pd.read_csv(SHARED_DATA / "real" / f"{name}.csv").drop(columns="class")

    for name, X, radii in [
        ("blobs", make_blobs(30_000, 32, centers=10, cluster_std=5, random_state=1)[0], [0.7, 1]),
        ("optdigits", read_real_data("optdigits"), [2, 3]),
        ("EMNIST", read_real_data("emnist_digits_embedding"), [0.1, 0.25, 0.4]),
    ]:
        for radius in radii:
            exact = SubtractiveClustering(radius).fit(X)
            knn = SubtractiveClustering(radius, potential="knn").fit(X)
            n_found = np.isin(exact.center_indices_, knn.center_indices_).sum()
            yield Result(
                f"knn against gaussian, {name}, {len(X):,} x {X.shape[1]}, radius {radius}",
                f"{n_found} of {exact.n_clusters_} centers",
                outcome=f"ARI {adjusted_rand_score(exact.labels_, knn.labels_):.3f}",
            )


CASES = [
    measure_mackey_glass_prediction,
    measure_noisy_regression,
    measure_adaptive_potential,
    measure_geodesic_similarity,
    measure_knn_agreement,
]

if __name__ == "__main__":
    run(CASES)
