"""The sizes of the samples that the steps of auto share."""

N_SAMPLE_ROWS = 2000  # enough to estimate a scale, a quantile, a centroid or a modularity
MAX_TESTED_ROWS = 10_000  # of a test for noise, or an imputer; as many as auto-numeric fits
