"""The base estimator, its declared capabilities, and its composition from stages."""
