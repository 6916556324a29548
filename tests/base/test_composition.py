import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import coterie
from coterie.base.composition import build_stages
from coterie.data import DataKind
from coterie.errors import ClusteringWarning, ParameterError
from coterie.stages.pair_tests import Valley
from coterie.testing.samples import TRUE_LABELS, make_sample_data

POINTS, SETS = make_sample_data(DataKind.NUMERIC), make_sample_data(DataKind.SETS)


@pytest.mark.parametrize("test", ["valley", {"name": "valley"}, {}, Valley(), Valley, "auto"])
def test_nested_parameter_is_set_for_every_form_of_stage(test):
    model = coterie.make("uniforce", test=test, test__alpha=0.0123)
    for copy in (model, clone(model), pickle.loads(pickle.dumps(model))):
        assert copy.fit(POINTS).stages_["test"].alpha == 0.0123


@pytest.mark.parametrize("test", ["valley", {"name": "valley"}, {}, Valley(), Valley, "auto"])
def test_get_params_lists_nested_parameters_for_every_form_of_stage(test):
    model = coterie.make("uniforce", test=test)
    assert model.get_params()["test__alpha"] == Valley().alpha
    assert model.set_params(test__alpha=0.0123).get_params()["test__alpha"] == 0.0123
    assert "test__alpha" not in model.get_params(deep=False)


def test_get_params_lists_shorthand_values_and_the_parameters_of_a_clusterer():
    assert coterie.make("rock", theta=0.31).get_params()["graph__theta"] == 0.31
    model = coterie.make("forest", partitioner={"name": "birch", "threshold": 0.25})
    assert model.get_params()["partitioner__threshold"] == 0.25


def test_get_params_omits_an_invalid_stage():
    params = coterie.make("rock", merge="unknown").get_params()
    assert {"merge", "merge__theta", "graph__theta"} & params.keys() == {"merge", "graph__theta"}


@pytest.mark.parametrize("n_clusters", [None, 2])
@pytest.mark.parametrize("name", ["subtractive", "uniforce", "rock", "agglomeration"])
def test_setting_all_listed_parameters_changes_no_stage(name, n_clusters):
    model = coterie.make(name, n_clusters=n_clusters)
    assert build_stages(clone(model).set_params(**model.get_params())) == build_stages(model)


@pytest.mark.parametrize("partitioner", [KMeans, KMeans()])
def test_nested_parameter_is_set_on_a_clusterer_instance_or_class(partitioner):
    model = coterie.make("forest", partitioner=partitioner, partitioner__n_clusters=3)
    assert len(clone(model).fit(POINTS).group_centers_) == 3


def test_setting_a_nested_parameter_does_not_mutate_the_input_dict():
    spec = {"name": "dip"}
    coterie.make("uniforce", test=spec, test__alpha=0.5)
    assert spec == {"name": "dip"}


@pytest.mark.parametrize("test", ["dip", Valley()])
def test_grid_search_varies_a_nested_parameter_in_a_pipeline(test):
    search = GridSearchCV(
        make_pipeline(StandardScaler(), coterie.make("uniforce", test=test)),
        {"uniforce__test__alpha": [0.01, 0.2]},
        scoring=lambda pipeline, X: pipeline[-1].stages_["test"].alpha,
        cv=KFold(2),
    )
    assert search.fit(POINTS).cv_results_["mean_test_score"].tolist() == [0.01, 0.2]


def compute_jaccard(a, b):
    shared = a @ b.T
    return shared / (a.sum(axis=1)[:, None] + b.sum(axis=1) - shared)


def compute_closeness(rows, groups):
    centers = np.array([rows[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    return 1 / (1 + cdist(centers, centers))


FUNCTIONS = [
    ("subtractive", "similarity", lambda a, b: cdist(a, b, "cityblock")),
    ("subtractive", "potential", lambda distances: np.exp(-3 * distances)),
    ("subtractive", "stop", lambda peak: peak.n_centres < 3),
    ("uniforce", "partitioner", lambda rows, rng: 2 * TRUE_LABELS + (rows[:, 0] > 0)),
    ("uniforce", "graph", compute_closeness),
    ("uniforce", "test", lambda a, b, rng: cdist(a, b).min() < 4),
    ("uniforce", "stop", lambda history: history.merges_for(3)),
    ("rock", "similarity", compute_jaccard),
    ("rock", "graph", lambda rows, groups: (rows @ rows.T) >= 5),
    ("rock", "merge", lambda links, a, b: links / (a * b)),
    ("rock", "stop", lambda history: history.merges_for(3)),
]


@pytest.mark.parametrize(("name", "slot", "function"), FUNCTIONS)
def test_every_slot_accepts_a_plain_function(name, slot, function):
    model = coterie.make(name, **{slot: function}).fit(SETS if name == "rock" else POINTS)
    assert model.stages_[slot].function is function
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) > 0.9


@pytest.mark.parametrize(
    "partitioner", [KMeans(9), "birch", {"name": "algorithm:kmeans", "n_clusters": 9}]
)
def test_scikit_learn_clusterer_is_accepted_as_a_partitioner(partitioner):
    model = coterie.make("forest", partitioner=partitioner).fit(POINTS)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) == 1
    recreated = coterie.make(coterie.recipe(model)).fit(POINTS)
    assert np.array_equal(recreated.merge_history_.groups, model.merge_history_.groups)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("uniforce", {"test": "dipp"}, "Unknown test 'dipp'. Did you mean 'dip'"),
        ("uniforce", {"test__alfa": 0.1}, "parameter 'alfa'. Did you mean 'alpha'"),
        ("uniforce", {"test__alpha": 2}, "alpha must be a finite number"),
        ("uniforce", {"test": 3}, "test 'int' can't be used in UniForCE"),
        ("uniforce", {"stop": "chiu"}, "stop 'chiu' can't be used in UniForCE"),
        ("uniforce", {"stop": "n-clusters"}, "n_clusters must be a whole number"),
        ("uniforce", {"n_clusters": 2.5}, "n_clusters must be a whole number >= 1, or None"),
        ("rock", {"thetta": 0.5}, "Did you mean 'theta'"),
        ("rock", {"n_jobs": 0}, "n_jobs must be"),
        ("agglomeration", {"similarity": "jaccard", "partitioner": "kmeans"}, "needs numeric data"),
    ],
)
def test_invalid_parameter_is_rejected_before_the_data_is_read(name, params, message):
    with pytest.raises(ParameterError, match=message):
        coterie.make(name, **params).fit("not data")


def test_unused_shorthand_emits_a_warning():
    model = coterie.make("subtractive", stop="exhaustion", n_clusters=2)
    with pytest.warns(ClusteringWarning, match="n_clusters=2 has no effect with the stop"):
        model.fit(POINTS)
