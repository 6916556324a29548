"""Linkages on the agglomeration engine, against SciPy and scikit-learn."""

import tracemalloc

import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, is_valid_linkage, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import coterie
from coterie.engines import Agglomeration
from coterie.errors import ClusteringWarning, DataError, ParameterError, TooLargeError
from coterie.report import plot_dendrogram, write_report

LINKAGES = ["single", "complete", "average", "ward"]
X, TRUE_LABELS = make_blobs(120, n_features=3, centers=3, cluster_std=0.5, random_state=3)


def fit_linkage(data, merge, **params):
    return Agglomeration(merge=merge, **params).fit(data).merge_history_.to_linkage()


def assert_same_linkage(actual, expected):
    assert np.array_equal(actual[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(actual[:, 2], expected[:, 2], rtol=1e-9)


@pytest.mark.parametrize("merge", LINKAGES)
@pytest.mark.parametrize("seed", range(12))
def test_merges_and_heights_equal_scipys(merge, seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([2, 3, 50, 700]), rng.choice([1, 2, 20])
    points = rng.normal(size=shape) * 10.0 ** rng.integers(-6, 6)
    assert_same_linkage(fit_linkage(points, merge), linkage(points, merge))


@pytest.mark.parametrize("merge", LINKAGES)
def test_precomputed_distances_equal_scipys(merge):
    distances = pdist(X, "cityblock")
    actual = fit_linkage(squareform(distances), merge, similarity="precomputed")
    assert_same_linkage(actual, linkage(distances, merge))


@pytest.mark.parametrize("merge", ["single", "complete", "average"])
def test_tied_distances_have_scipys_cophenetic_distances(merge):
    points = np.random.default_rng(0).integers(0, 12, (600, 2)).astype(float)
    actual, expected = fit_linkage(points, merge), linkage(points, merge)
    np.testing.assert_allclose(cophenet(actual), cophenet(expected))


@pytest.mark.parametrize("merge", LINKAGES)
def test_the_general_loop_equals_the_compiled_loops(merge):
    complete_graph = {"name": "neighbours", "n_neighbors": len(X)}
    assert_same_linkage(fit_linkage(X, merge, graph=complete_graph), linkage(X, merge))


@pytest.mark.parametrize("merge", ["single", "complete", "ward"])
def test_a_sparse_graph_acts_as_scikit_learns_connectivity(merge):
    points = np.random.default_rng(0).random((150, 2))
    peer = AgglomerativeClustering(6, linkage=merge, connectivity=kneighbors_graph(points, 8))
    model = Agglomeration(graph={"n_neighbors": 8}, merge=merge, n_clusters=6)
    assert adjusted_rand_score(peer.fit_predict(points), model.fit_predict(points)) == 1


def update_median(ak, bk, ab, size_a, size_b, size_k):
    return np.sqrt(ak**2 / 2 + bk**2 / 2 - ab**2 / 4)


@pytest.mark.parametrize(
    ("merge", "method"),
    [
        (update_median, "median"),
        ({"name": lambda ak, bk, ab, a, b, k: (ak + bk) / 2, "reducible": True}, "weighted"),
        ({"name": lambda ak, bk, ab, a, b, k: eval("ak + bk") / 2, "reducible": True}, "weighted"),
    ],
    ids=["not reducible", "compiled", "not compilable"],
)
def test_a_lance_williams_function_equals_scipys_method(merge, method):
    assert_same_linkage(fit_linkage(X, merge), linkage(X, method))


def test_ward_on_groups_continues_ward_on_rows():
    groups = Agglomeration(merge="ward", n_clusters=20).fit_predict(X)
    actual = fit_linkage(X, "ward", partitioner=lambda rows, rng: groups)
    np.testing.assert_allclose(actual[:, 2], linkage(X, "ward")[-19:, 2])


@pytest.mark.parametrize("merge", ["single", "ward"])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_heights_scale_with_extreme_values(merge, scale):
    assert_same_linkage(fit_linkage(X * scale, merge), linkage(X, merge) * [1, 1, scale, 1])


@pytest.mark.parametrize("merge", LINKAGES)
@pytest.mark.parametrize("n_rows", [1, 600])
def test_equal_rows_merge_at_height_zero(merge, n_rows):
    heights = fit_linkage(np.full((n_rows, 2), 0.1), merge)[:, 2]
    assert heights.tolist() == [0] * (n_rows - 1)


def test_a_linkage_on_affinities_merges_the_highest_first():
    affinities = np.array([[0, 5, 1, 0], [5, 0, 3, 0], [1, 3, 0, 2], [0, 0, 2, 0]])
    for merge, scores in [("single", [5, 3, 2]), ("complete", [5, 2, 1])]:
        model = Agglomeration(graph=lambda rows, groups: affinities, merge=merge).fit(X[:4])
        assert model.merge_history_.scores.tolist() == scores
        assert not model.merge_history_.has_distances


@pytest.mark.parametrize("convert", [np.asarray, csr_array])
def test_a_graph_function_may_return_distances(convert):
    graph = {"name": lambda rows, groups: convert(squareform(pdist(rows))), "returns": "distances"}
    assert_same_linkage(fit_linkage(X, "average", graph=graph), linkage(X, "average"))


@pytest.mark.parametrize("merge", ["single", "ward"])
def test_no_distance_matrix_is_stored(merge):
    points = np.random.default_rng(0).random((3000, 8))
    fit_linkage(points[:50], merge)
    tracemalloc.start()
    fit_linkage(points, merge)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < len(points) ** 2 / 2


@pytest.mark.parametrize("merge", ["average", "average-link"])
def test_a_complete_graph_that_exceeds_memory_raises(merge):
    with pytest.raises(TooLargeError, match=r"complete graph of 1,000,000 groups.*sample_size"):
        Agglomeration(graph="complete", merge=merge).fit(np.zeros((10**6, 1)))


def test_the_dendrogram_has_the_true_heights():
    ax = plot_dendrogram(Agglomeration(merge="ward", n_clusters=3).fit(X))
    top = max(path.vertices[:, 1].max() for lines in ax.collections for path in lines.get_paths())
    assert (top, ax.get_ylabel()) == (pytest.approx(linkage(X, "ward")[-1, 2]), "distance")


@pytest.mark.parametrize(
    ("params", "data"),
    [
        ({"merge": "ward", "n_clusters": 3}, X),
        ({"graph": "mutual-reachability", "merge": "single", "stop": "excess-of-mass"}, X),
        ({"similarity": "precomputed", "merge": "single"}, kneighbors_graph(X, 9, mode="distance")),
    ],
    ids=["ward", "hdbscan", "sparse"],
)
def test_a_model_is_saved_reproduced_and_reported(params, data, tmp_path):
    model = coterie.make("agglomeration", **params).fit(data)
    assert adjusted_rand_score(TRUE_LABELS, model.labels_) == 1
    coterie.save(model, tmp_path / "model.coterie")
    loaded = coterie.load(tmp_path / "model.coterie")
    assert np.array_equal(loaded.predict(data), model.labels_)
    assert np.array_equal(loaded.merge_history_.to_linkage(), model.merge_history_.to_linkage())
    assert np.array_equal(coterie.make(coterie.recipe(model)).fit_predict(data), model.labels_)
    write_report(tmp_path / "report.html", model, data)
    assert "dendrogram" in (tmp_path / "report.html").read_text()


class TestSparseDistances:
    # One direction of each edge, with a stored 0. Row 5 has no edge.
    GRAPH = csr_array(([0.0, 4, 9, 1], ([0, 2, 0, 3], [1, 1, 2, 4])), shape=(6, 6))

    def fit(self, merge, **params):
        return Agglomeration(similarity="precomputed", merge=merge, **params).fit(self.GRAPH)

    @pytest.mark.parametrize(
        ("merge", "height"), [("single", 4), ("average", 6.5), ("complete", 9)]
    )
    def test_an_absent_pair_is_no_edge(self, merge, height):
        model = self.fit(merge)
        assert model.labels_.tolist() == [0, 0, 0, 1, 1, 2]
        assert model.merge_history_.weights.tolist() == [0, 1, height]
        assert is_valid_linkage(model.merge_history_.to_linkage())

    @pytest.mark.parametrize("graph", ["neighbours", "mst", "complete"])
    def test_no_graph_joins_components(self, graph):
        with pytest.warns(ClusteringWarning, match="Stopped at 3 clusters"):
            self.fit("average-link", graph=graph, n_clusters=2)

    def test_a_new_row_without_an_edge_has_no_cluster(self):
        new_rows = csr_array(([2.0, 1], ([0, 0], [0, 4])), shape=(2, 6))
        assert self.fit("single").predict(new_rows).tolist() == [1, -1]

    def test_the_silhouette_raises(self):
        with pytest.raises(ParameterError, match="distances of all pairs"):
            self.fit("single", stop="best-score")

    def test_ward_raises(self):
        with pytest.raises(ParameterError, match="needs a dense matrix"):
            self.fit("ward")

    @pytest.mark.parametrize(("factor", "message"), [(-1, "non-negative"), (np.nan, "NaN")])
    def test_invalid_distances_raise(self, factor, message):
        with pytest.raises(DataError, match=message):
            Agglomeration(similarity="precomputed").fit(self.GRAPH * factor)
