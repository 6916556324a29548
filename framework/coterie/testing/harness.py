"""The setup and the assertion that the conformance checks share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import attrs
import numpy as np

from coterie.arrays import Rows
from coterie.base.composition import StageSpec, build_stage, get_accepted_kinds
from coterie.data import ENCODERS
from coterie.parameters import is_auto
from coterie.stages.base import Context, get_stage_params, resolve_stage
from coterie.stages.kinds import KINDS
from coterie.stages.similarities import Euclidean, Gower, Jaccard, Precomputed
from coterie.testing.samples import make_sample_data

DEFAULT_SIMILARITIES = (Euclidean(), Jaccard(), Gower(), Precomputed())


def require(condition: object, requirement: str) -> None:
    """Raise an `AssertionError` unless `condition` is true, even under ``python -O``."""
    if not condition:
        raise AssertionError(f"Requirement not met: {requirement}.")


@contextmanager
def prepare_stage(kind: str, spec: StageSpec) -> Iterator[tuple[Any, Context]]:
    """Yield the stage, resolved on sample rows, and its context; then verify the rows."""
    stage, name = build_stage(kind, spec), KINDS[kind].protocol_name
    require(isinstance(stage, KINDS[kind].protocol), f"a {kind} implements the {name} protocol")
    require(_is_frozen(stage), "a stage is a frozen attrs class")
    accepted = [stage.data_kind] if kind == "similarity" else get_accepted_kinds(stage)
    similarity = next(default for default in DEFAULT_SIMILARITIES if default.data_kind in accepted)
    data = make_sample_data(similarity.data_kind)[:, : getattr(stage, "n_features", None)]
    rows = ENCODERS[similarity.data_kind].fit_encode(data)[1]
    original = _to_bytes(rows)
    context = Context(rows, stages={"similarity": similarity})
    stage = resolve_stage(stage, context)
    require(
        not any(map(is_auto, get_stage_params(stage).values())), 'resolve replaces every "auto"'
    )
    yield stage, context
    require(_to_bytes(rows) == original, "a stage doesn't modify the rows")


def _is_frozen(stage: Any) -> bool:
    try:
        stage.is_mutable = True
    except attrs.exceptions.FrozenInstanceError:
        return True
    except AttributeError:  # a mutable class with slots
        pass
    return False


def _to_bytes(rows: Rows) -> bytes:
    return bytes((rows if isinstance(rows, np.ndarray) else rows.toarray()).tobytes())
