"""Choose subtractive clustering's radius for Wine without its labels, then score against them."""

from matplotlib import pyplot

import coterie

sweep = coterie.sweep(
    "subtractive", "wine", {"influence_radius": [0.65, 0.75, 0.85, 1.0, 1.2, 1.3]}, k_range=(2, 8)
)
print(sweep.table[["influence_radius", "k", "silhouette", "ari", "nmi", "chosen"]].round(3))
print("Centers:", sweep.best_model.center_indices_)

sweep.plot()
pyplot.savefig("wine_sweep.png")
