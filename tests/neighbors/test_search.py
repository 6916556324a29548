import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from coterie.compute import using_threads
from coterie.errors import ParameterError
from coterie.stages.base import Context, current_context
from coterie.stages.searches import ApproximateSearch, ExactSearch, FunctionSearch, find_neighbors


def run_search(search, rows, n_neighbors=10):
    return search.find_neighbors(rows, n_neighbors, np.random.default_rng(0))


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(6000, 24, centers=12, cluster_std=3, random_state=0)[0].astype(np.float32)


@pytest.mark.parametrize("n_features", [3, 40])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, np.int8, "sparse"])
def test_exact_search_equals_brute_force(dtype, n_features):
    values = np.random.default_rng(0).integers(-100, 100, (1100, n_features))
    rows = csr_array(values.astype(float)) if dtype == "sparse" else values.astype(dtype)
    expected = cdist(values, values)
    np.fill_diagonal(expected, np.inf)
    indices, distances, recall = run_search(ExactSearch(), rows)
    np.testing.assert_allclose(distances, np.sort(expected)[:, :10], rtol=1e-4)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, indices, 1), rtol=1e-4)
    assert recall == 1


@pytest.mark.parametrize("min_recall", [0.6, 0.95])
def test_approximate_search_reports_its_true_recall(blobs, min_recall):
    found = run_search(ApproximateSearch(min_recall), blobs)
    expected = run_search(ExactSearch(), blobs).indices
    recall = (found.indices[:, :, None] == expected[:, None]).any(axis=2).mean()
    assert min_recall - 0.03 < recall < 1
    assert found.recall == pytest.approx(recall, abs=0.03)


def test_approximate_search_does_not_depend_on_the_thread_count(blobs):
    with using_threads(1):
        serial = run_search(ApproximateSearch(), blobs)
    with using_threads(2):
        np.testing.assert_array_equal(
            run_search(ApproximateSearch(), blobs).indices, serial.indices
        )


def test_duplicates_and_isolated_rows_get_distinct_neighbors(blobs):
    rows = np.vstack([np.repeat(blobs[:200], 30, axis=0), 50 * blobs[:100]])
    indices, distances, _ = run_search(ApproximateSearch(), rows)
    with_self = np.sort(np.column_stack([np.arange(len(rows)), indices]))
    assert np.diff(with_self).all()
    assert np.isfinite(distances).all()


def test_stages_of_one_fit_share_one_search(blobs):
    requested = []

    def search(rows, n_neighbors):
        requested.append(n_neighbors)
        return run_search(ExactSearch(), rows, n_neighbors)[:2]

    rows = blobs[:50]
    with current_context.set(Context(rows, stages={"search": FunctionSearch(search)})):
        widths = [find_neighbors(rows, k).indices.shape[1] for k in (10, 5, 10, 80)]
    assert (widths, requested) == ([10, 5, 10, 49], [10, 49])


def test_search_function_with_swapped_results_is_refused(blobs):
    search = FunctionSearch(lambda rows, k: run_search(ExactSearch(), rows, k)[1::-1])
    with pytest.raises(ParameterError, match="row indices from 0 to 49"):
        run_search(search, blobs[:50])
