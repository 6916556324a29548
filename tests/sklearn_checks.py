"""The checks of scikit-learn that do not apply to a clusterer with `predict_proba`."""

CLASSIFIER_CHECKS = dict.fromkeys(
    ["check_estimator_sparse_array", "check_estimator_sparse_matrix"],
    "it expects predict_proba to have a column for each class of y",
)
