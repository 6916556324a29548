"""The CSR representation of sets of items."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

type ItemRows = csr_array[np.float64]


def build_item_rows(
    items: NDArray[np.integer], lengths: NDArray[np.integer], n_items: int
) -> ItemRows:
    """Build sets from concatenated `items` and row `lengths`, dropping repeats and negative items.

    The array has more than `n_items` columns if an item index requires them.
    """
    indptr = np.append(0, np.cumsum(lengths))
    if len(missing := np.flatnonzero(items < 0)):
        items, indptr = np.delete(items, missing), indptr - np.searchsorted(missing, indptr)
    shape = len(lengths), max(n_items, int(items.max(initial=0)) + 1)
    rows = csr_array((np.ones(len(items)), items.astype(np.int32), indptr.astype(np.int32)), shape)
    rows.sum_duplicates()
    rows.data[:] = 1
    return rows
