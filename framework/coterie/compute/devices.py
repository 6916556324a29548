"""Transfers between NumPy and the devices of other Array API libraries.

An estimator copies such an array to the host once, to validate, scale and sample it. The steps that
compare many pairs of rows then run on the array's device, which is the current one during the call.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, NamedTuple

import array_api_compat as compat
import numpy as np
from numpy.typing import DTypeLike

from coterie.arrays import Data, Floats

PROBE_SIZE = 128  # a matrix product of this size uses the same hardware path as larger ones


class Device(NamedTuple):
    """An Array API namespace, and one of its devices."""

    xp: Any
    device: Any

    def upload(self, values: Floats, dtype: DTypeLike = np.float32) -> Any:
        """Return `values` on the device. Every device supports the default `dtype`."""
        return self.xp.asarray(np.require(values, dtype, ["C", "W"]), device=self.device)

    def supports_dtype(self, dtype: np.dtype[Any]) -> bool:
        """Return whether the device has arrays of `dtype`. Some lack float64."""
        return dtype.name in self.xp.__array_namespace_info__().dtypes(device=self.device)

    def measure_matmul_epsilon(self) -> float:
        """Return the relative rounding of matrix product inputs, which a GPU may truncate."""
        values = np.linspace(1, 2, PROBE_SIZE**2).reshape(PROBE_SIZE, PROBE_SIZE)
        errors = to_host(self.upload(values) @ self.upload(np.eye(PROBE_SIZE))) - values
        return max(float(np.finfo(np.float32).eps), 2 * float(np.abs(errors).max()))


_current_device: ContextVar[Device | None] = ContextVar("device", default=None)


def to_host(data: Data) -> Data:
    """Convert an array of another Array API library to NumPy.

    Parameters
    ----------
    data : object

    Returns
    -------
    object
        A NumPy array if `data` is such an array, and `data` itself otherwise.
    """
    # Only the newest versions of CuPy and PyTorch copy between devices through DLPack.
    if compat.is_cupy_array(data) or compat.is_torch_array(data):
        return np.asarray(compat.to_device(data, "cpu"))
    return np.from_dlpack(data, device="cpu") if _is_foreign_array(data) else data


def find_device(data: Data) -> Device | None:
    """Return the device of `data`, or the current one if `data` is on the host.

    Parameters
    ----------
    data : object
        An array of another Array API library has a device, except for a PyTorch tensor on the CPU.

    Returns
    -------
    Device or None
    """
    if not _is_foreign_array(data) or (compat.is_torch_array(data) and data.is_cpu):
        return get_current_device()
    return Device(compat.array_namespace(data), compat.device(data))


@contextmanager
def using_device(device: Device | None) -> Iterator[None]:
    """Set the current device of this thread within a ``with`` block.

    Parameters
    ----------
    device : Device or None
        None is the host.
    """
    # CuPy computes on its own current device, whichever one holds the operands.
    scope = device.device if device and compat.is_cupy_namespace(device.xp) else nullcontext()
    with _current_device.set(device), scope:
        yield


def get_current_device() -> Device | None:
    """Return the device of the enclosing `using_device` block, or None for the host."""
    return _current_device.get()


def _is_foreign_array(data: Data) -> bool:
    is_array = hasattr(data, "__dlpack__") and compat.is_array_api_obj(data)
    return is_array and not isinstance(data, np.ndarray)
