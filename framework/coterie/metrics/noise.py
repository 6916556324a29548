"""The treatment of noise: rows with no reference class, and rows that an algorithm labels -1."""

import numpy as np
lazy import pandas as pd

from coterie.arrays import Data, Ints


def encode_reference(classes: Data) -> Ints:
    """Number the reference classes from 0, in order of first occurrence.

    Parameters
    ----------
    classes : array-like of shape (n_samples,)
        A missing value, "noise" and -1 are no class. If the only classes are -1 and 1, they are
        the two signs of a binary classification, and both count.

    Returns
    -------
    int array of shape (n_samples,)
        The class of each row, or -1.

    Examples
    --------
    >>> encode_reference([7, -1, 5, None, 7]), encode_reference([-1, 1, 1])
    (array([ 0, -1,  1, -1,  0]), array([0, 1, 1]))
    """
    codes, values = pd.factorize(pd.Series(classes))
    names = pd.Series(np.asarray(values, object)).astype(str).str.lower()
    numbers = pd.to_numeric(names, errors="coerce")
    is_signed = set(numbers) == {-1, 1}
    is_class = is_signed | ((numbers != -1) & (names != "noise")).to_numpy()
    return np.append(np.where(is_class, is_class.cumsum() - 1, -1), -1)[codes]


def isolate_noise(labels: Ints) -> Ints:
    """Give each row with a negative label a cluster of its own.

    Parameters
    ----------
    labels : int array of shape (n_samples,)

    Returns
    -------
    int array of shape (n_samples,)

    Examples
    --------
    >>> isolate_noise(np.array([0, -1, 1, -1]))
    array([0, 2, 1, 3])
    """
    is_noise = labels < 0
    return np.where(is_noise, labels.max(initial=-1) + is_noise.cumsum(), labels)
