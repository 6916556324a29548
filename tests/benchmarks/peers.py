"""`fast_hdbscan`'s estimators, as the quality benchmarks run them."""

import fast_hdbscan
import numpy as np

MAX_EXACT_FEATURES = 30  # above this, the peers search approximately unless they get weights


class ExactSearch:
    def fit_predict(self, X, y=None):
        rows = np.ascontiguousarray(X, dtype=float)
        weights = np.ones(len(rows), np.float32) if rows.shape[1] > MAX_EXACT_FEATURES else None
        return super().fit_predict(rows, sample_weight=weights)


class HDBSCAN(ExactSearch, fast_hdbscan.HDBSCAN):
    pass


class PLSCAN(ExactSearch, fast_hdbscan.PLSCAN):
    pass
