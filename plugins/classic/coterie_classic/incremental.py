"""What G-means, X-means and dip-means share: k-means with a growing number of centers."""

from functools import partialmethod

from coterie.engines import Divisive


class IncrementalKMeans(Divisive):
    """The divisive engine as these papers define it: split, run k-means on all rows, and repeat.

    It has the engine's parameters and attributes. The defaults turn off `lookahead`, `rejoin` and
    `denoise`, which none of the papers has. A subclass chooses the stages in `stage_slots`.
    """

    __init__ = partialmethod(
        Divisive.__init__,
        partitioner="auto",
        min_split_size=8,  # none of the tests is reliable on fewer rows
        lookahead=0,
        refine=True,
        rejoin=False,
        denoise=False,
    )
