import numpy as np
import pytest
from sklearn.datasets import load_iris

import coterie
from coterie.errors import ParameterError
from coterie.recipes import parse_settings, to_toml

IRIS = load_iris().data
ALGORITHMS = [
    "auto",
    "subtractive",
    "uniforce",
    "uniforce-paper",
    "rock",
    "peaks",
    "forest",
    "agglomeration",
]


@pytest.mark.parametrize("n_clusters", [None, 3])
@pytest.mark.parametrize("name", ALGORITHMS)
def test_fitted_recipe_resolves_every_auto_and_reproduces_the_labels(name, n_clusters, tmp_path):
    model = coterie.make(name, n_clusters=n_clusters, random_state=7).fit(IRIS)
    text = to_toml(coterie.recipe(model))
    assert '"auto"' not in text.removeprefix('name = "auto"')
    (path := tmp_path / "recipe.toml").write_text(text)
    assert np.array_equal(coterie.make(path).fit_predict(IRIS), model.labels_)


def test_edited_shorthand_reaches_its_stages():
    recipe = coterie.recipe(coterie.make("rock").fit(IRIS))
    stages = coterie.make(recipe, theta=0.31).fit(IRIS).stages_
    assert stages["graph"].theta == stages["merge"].theta == 0.31


@pytest.mark.parametrize("name", ["subtractive", "uniforce", "rock"])
def test_recipe_accepts_another_n_clusters(name):
    recipe = coterie.recipe(coterie.make(name).fit(IRIS))
    assert coterie.make(recipe, n_clusters=5).fit(IRIS).n_clusters_ == 5


@pytest.mark.usefixtures("fresh_registry")
def test_function_must_be_registered_before_export():
    def accept_three_peaks(peak):
        return peak.n_centres < 3

    model = coterie.make("peaks", stop=accept_three_peaks).fit(IRIS)
    with pytest.raises(
        ParameterError, match=r"coterie\.register\('stop', 'my-name', accept_three_peaks\)"
    ):
        coterie.recipe(model)
    coterie.register("stop", "three", accept_three_peaks)
    assert coterie.make(coterie.recipe(model)).fit(IRIS).n_clusters_ == 3


def test_settings_are_typed_and_independent_of_order():
    params = parse_settings(["test.alpha=.01", "test=kde", "sample-size=None", "jitter=False"])
    model = coterie.make("forest", **params)
    assert (model.test, model.sample_size, model.jitter) == (
        {"name": "kde", "alpha": 0.01},
        None,
        False,
    )
    assert parse_settings(["influence_radius=[0.1, 0.2]"]) == {"influence_radius": [0.1, 0.2]}


def test_malformed_setting_or_recipe_error_shows_the_syntax(tmp_path):
    with pytest.raises(ParameterError, match="KEY=VALUE"):
        parse_settings(["theta"])
    with pytest.raises(ParameterError, match="needs the name of its algorithm"):
        coterie.make({"theta": 0.5})
    (path := tmp_path / "recipe.toml").write_text("name = rock")
    with pytest.raises(ParameterError, match=r"not valid TOML.*line 1"):
        coterie.make(path)
