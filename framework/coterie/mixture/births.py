"""The search of all rows for clear classes that a fit lacks, however many or rare they are.

These are the birth moves of a mixture model. Rows whose MinHash signatures collide, although their
classes make that improbable, propose a class. It then gains every row that it explains better than
the row's own class does, and is accepted if a gap separates its rows from all others.
"""

import numpy as np
from numpy.typing import NDArray

from coterie.arrays import Bools, Floats, Ints, Rows
from coterie.compute import kernel, normalize_labels
from coterie.mixture.likelihood import compute_prior
from coterie.mixture.model import Fit, Mixture

MIN_CLASS_SIZE = 10  # the gap around fewer rows may be chance
MIN_RARE_CLASS_SIZE = 20  # smaller groups of near-duplicate rows are common in real data
MIN_GAIN = 4  # in nats per row; two or three columns that depend on each other gain less
MIN_GAP = 10  # in nats; the rows of a class with dependent columns have continuous gains
MAX_REJECTIONS = 8  # plus one for each accepted proposal; they are tried by decreasing gain


def add_clear_classes(
    rows: Rows, item_columns: Ints, labels: Ints, rng: np.random.Generator
) -> Fit | None:
    """Refit a partition with the clear classes that it lacks.

    Parameters
    ----------
    rows : CSR array of shape (n_samples, n_features)
    item_columns : int array of shape (n_items,)
        Both as `Mixture` takes them. Only the items can propose a class.
    labels : int array of shape (n_samples,)
        The current partition, with -1 for an unassigned row.
    rng : numpy.random.Generator

    Returns
    -------
    Fit or None
        A fit of the non-empty `rows`, or None if there is no class to add.
    """
    is_nonempty = np.diff(rows.indptr) > 0
    rows, labels = rows if is_nonempty.all() else rows[is_nonempty], labels[is_nonempty].clip(0)
    births = _find_clear_classes(rows, item_columns, labels, rng)
    if births.max() < 0:
        return None
    # A class that mixes only two or three others hides their gains, and one class hides none.
    from_one_class = _find_clear_classes(rows, item_columns, np.zeros_like(labels), rng)
    if from_one_class.max() > births.max() and np.mean(from_one_class >= 0) > 1 / 2:
        births = from_one_class
    mixture = Mixture(rows, item_columns)
    fit = _fit_births(mixture, labels, births)
    # Among clear classes, a gap suffices to divide one that holds two.
    min_gain = 0 if np.mean(births >= 0) > 1 / 2 else MIN_GAIN
    while (births := _find_clear_classes(rows, item_columns, fit.labels, rng, min_gain)).max() >= 0:
        if (refit := _fit_births(mixture, fit.labels, births)).evidence <= fit.evidence:
            break
        fit = refit
    return fit


def _fit_births(mixture: Mixture, labels: Ints, births: Ints) -> Fit:
    """Return the fit that starts from `labels`, with the rows of `births` in their new classes."""
    is_depleted = np.bincount(labels, births >= 0) > np.bincount(labels) / 2
    labels = np.where(is_depleted[labels], -1, labels)  # their leftover rows are reassigned
    return mixture.fit(normalize_labels(np.where(births < 0, labels, len(is_depleted) + births)))


def _find_clear_classes(
    rows: Rows,
    item_columns: Ints,
    labels: Ints,
    rng: np.random.Generator,
    min_gain: float = MIN_GAIN,
) -> Ints:
    """Return the new class of each row, or -1 for a row that stays in its class of `labels`."""
    births = np.full(rows.shape[0], -1)
    used = np.flatnonzero(rows.sum(axis=0)[: len(item_columns)])
    if not len(used):
        return births
    items = rows if len(used) == rows.shape[1] else rows[:, used]
    search = _BirthSearch(items, normalize_labels(item_columns[used]), labels)
    n_births, previous_n_births = 0, -1
    while n_births > previous_n_births:  # a round's signatures miss a class with some probability
        previous_n_births, n_rejections, is_tried = n_births, 0, births >= 0
        for proposal in search.propose_classes(births < 0, rng):
            if is_tried[proposal].mean() > 1 / 2:
                continue
            members, is_clear = search.grow_class(proposal, min_gain)
            is_tried[members] = True
            if is_clear and (births[members] < 0).mean() > 1 / 2:
                births[members] = n_births
                n_births += 1
            elif (n_rejections := n_rejections + 1) >= MAX_REJECTIONS + n_births:
                break
    if min_gain and np.mean(births >= 0) < 1 / 2:
        births[np.bincount(births + 1)[births + 1] < MIN_RARE_CLASS_SIZE] = -1
    return normalize_labels(births)


class _BirthSearch:
    """Proposes and grows classes. A row's gain is its log-odds for a class over its current one.

    A row is left out of the counts of its own class, or any few rows would explain themselves.
    """

    def __init__(self, items: Rows, item_columns: Ints, labels: Ints) -> None:
        self.items, self.item_columns = items, item_columns
        self.prior = compute_prior(items.sum(axis=0), item_columns)
        self.prior_draws = np.bincount(item_columns, self.prior)
        self.log_sizes = np.log(np.bincount(labels)[labels])
        self.log_probabilities, scores = self._score_rows(items, labels)
        # Any class would gain the rows that their own explains worse than the overall frequencies.
        frequencies = self.prior / self.prior_draws[item_columns]
        self.baseline = np.maximum(
            scores, items @ np.log(frequencies) + np.log(len(labels) / (labels.max() + 1))
        )

    def propose_classes(self, is_free: Bools, rng: np.random.Generator) -> list[Ints]:
        """Return the groups of rows with equal signatures, by decreasing positive total gain."""
        items = self.items
        # An item's hash is derived from its rows, so that the order of the items has no effect.
        hashes = (items.T @ rng.random(items.shape[0])) % 1
        signatures = _sign_rows(
            items.indptr, items.indices, hashes, self.log_probabilities, self.log_sizes
        )
        signed = np.flatnonzero(is_free & (signatures > 0))
        _, groups, sizes = np.unique(signatures[signed], return_inverse=True, return_counts=True)
        is_proposed = sizes[groups] > 1
        if not is_proposed.any():
            return []
        indices, groups = signed[is_proposed], normalize_labels(groups[is_proposed])
        scores = self._score_rows(items[indices], groups)[1]
        gains = np.bincount(groups, scores - self.baseline[indices])
        proposals = np.split(indices[np.argsort(groups)], np.cumsum(np.bincount(groups)))
        return [proposals[group] for group in np.argsort(-gains) if gains[group] > 0]

    def grow_class(self, members: Ints, min_gain: float) -> tuple[Ints, bool]:
        """Return the rows with a positive gain at convergence, and whether their class is clear."""
        n_changes, previous_n_changes = len(self.baseline), np.inf
        while len(members) > 1 and 0 < n_changes < previous_n_changes:
            previous, gains = members, self._compute_gains(members)
            members = np.flatnonzero(gains > 0)
            n_changes, previous_n_changes = len(np.setxor1d(members, previous, True)), n_changes
        if not MIN_CLASS_SIZE <= len(members) < len(gains):
            return members, False
        # Compare the members' lower quartile with as many of the nearest other rows.
        quarter, other_gains = len(members) // 4, gains[gains <= 0]
        inner = np.partition(gains[members], quarter)[quarter]
        outer = -np.partition(-other_gains, rank := min(quarter, len(other_gains) - 1))[rank]
        return members, bool(inner >= min_gain and inner - outer >= MIN_GAP)

    def _compute_gains(self, members: Ints) -> Floats:
        member_items = self.items[members]
        posterior = member_items.sum(axis=0) + self.prior
        probabilities = posterior / np.bincount(self.item_columns, posterior)[self.item_columns]
        scores: Floats = self.items @ np.log(probabilities) + np.log(len(members))
        scores[members] = self._score_rows(member_items, np.zeros(len(members), np.int64))[1]
        scores -= self.baseline
        return scores

    def _score_rows(self, items: Rows, labels: Ints) -> tuple[NDArray[np.float32], Floats]:
        """Return the log-probability of each entry and the score of each row, in its class."""
        order, bounds = np.argsort(labels), np.append(0, np.cumsum(np.bincount(labels)))
        priors = self.item_columns, self.prior, self.prior_draws
        return _score_leave_one_out(items.indptr, items.indices, order, bounds, *priors)


@kernel
def _score_leave_one_out(
    indptr: Ints,
    items: Ints,
    order: Ints,
    bounds: Ints,
    item_columns: Ints,
    prior: Floats,
    prior_draws: Floats,
) -> tuple[NDArray[np.float32], Floats]:
    """Compute each entry's Dirichlet-multinomial log-probability, given its class's other rows.

    Class ``c`` has the rows ``order[bounds[c]:bounds[c + 1]]``. The counts are 0 between classes,
    so the time is linear in the entries. A row's score is their sum plus the log of the class size.
    """
    log_probabilities, scores = np.empty(len(items), np.float32), np.empty(len(order))
    counts, draws = np.zeros(len(prior)), np.zeros(len(prior_draws))
    for label in range(len(bounds) - 1):
        members = order[bounds[label] : bounds[label + 1]]
        for row in members:
            for item in items[indptr[row] : indptr[row + 1]]:
                counts[item] += 1
                draws[item_columns[item]] += 1 - 1 / len(members)
        for row in members:
            scores[row] = np.log(len(members))
            for entry in range(indptr[row], indptr[row + 1]):
                item, column = items[entry], item_columns[items[entry]]
                odds = (counts[item] - 1 + prior[item]) / (draws[column] + prior_draws[column])
                log_probabilities[entry] = np.log(odds)
                scores[row] += log_probabilities[entry]
        for row in members:
            for item in items[indptr[row] : indptr[row + 1]]:
                counts[item] = draws[item_columns[item]] = 0
    return log_probabilities, scores


@kernel
def _sign_rows(
    indptr: Ints,
    items: Ints,
    hashes: Floats,
    log_probabilities: NDArray[np.float32],
    log_sizes: Floats,
) -> Floats:
    """Compute a MinHash signature of each row: the sum of its lowest item hashes.

    Items are added until less than one row of the row's class is expected to have them all, or
    none remain.
    """
    signatures = np.zeros(len(log_sizes))
    for row, log_expected in enumerate(log_sizes):
        previous_hash = 0.0
        while log_expected >= 0:
            next_hash, log_probability = 1.0, 0.0
            for entry in range(indptr[row], indptr[row + 1]):
                if previous_hash < hashes[items[entry]] < next_hash:
                    next_hash, log_probability = hashes[items[entry]], log_probabilities[entry]
            if next_hash == 1:
                break
            signatures[row] += next_hash
            previous_hash, log_expected = next_hash, log_expected + log_probability
    return signatures
