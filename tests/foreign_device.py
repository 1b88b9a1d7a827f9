"""An imitation of a GPU, so that a machine without one can still catch what would fail there.

Its tensors really lie in the CPU's memory, with a mark on their storage. PyTorch's rules for a device are applied to
them: no mixing with the CPU's tensors, no NumPy, and, as on Apple's, no float64. It cannot show a missing kernel,
a GPU's own rounding, or speed.
"""

from contextlib import contextmanager
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps", 0)
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "grad", "view_as", "expand_as", "__deepcopy__"}


def is_there(tensor):
    return getattr(tensor.untyped_storage(), "is_foreign", False)


class Imitation(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.total_bytes, self.used_bytes = 8 * 10**9, 0
        self.largest_tensor = float("inf")  # in bytes; a larger one runs out of memory

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name == "__get__" and function.__self__.__name__ in ("device", "is_mps", "is_cpu") and is_there(args[0]):
            return {"device": DEVICE, "is_mps": True, "is_cpu": False}[function.__self__.__name__]
        if name in ("to", "cpu", "type_as"):
            return self._moved(name, *args, **kwargs)
        if name in ("numpy", "__array__") and is_there(args[0]):
            raise TypeError("can't convert mps:0 device type tensor to numpy")
        given = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        goes_there = any(map(is_there, given))
        if name in ("__getitem__", "__setitem__") and is_there(args[0]):  # indices may be the CPU's
            given = [each for each in args[2:] if isinstance(each, Tensor)]
        if goes_there and name not in _MAY_MIX and any(each.ndim and not is_there(each) for each in given):
            raise RuntimeError(f"{name} expected all tensors to be on the same device, but found mps:0 and cpu")
        kwargs.pop("pin_memory", None)
        if name in ("copy_", "__set__"):
            return function(*args, **kwargs)
        if kwargs.get("device") is not None and torch.device(kwargs["device"]).type != "meta":
            goes_there, kwargs = torch.device(kwargs["device"]).type == DEVICE.type, kwargs | {"device": "cpu"}
            return self._placed(function(*args, **kwargs), goes_there)
        result = function(*args, **kwargs)
        if name == "grad":  # each gradient lies where its input does
            return tuple(map(self._placed, result, map(is_there, tree_leaves(args[1]))))
        for tensor in tree_leaves(result) if goes_there else ():
            if isinstance(tensor, Tensor):
                self._mark(tensor)
        return result

    def _moved(self, name, tensor, *args, copy=False, **kwargs):
        device, dtype = (torch.device("cpu"), None) if name == "cpu" else torch._C._nn._parse_to(*args, **kwargs)[:2]
        if args and isinstance(args[0], Tensor) and is_there(args[0]):
            device = DEVICE
        goes_there = is_there(tensor) if device is None else device.type == DEVICE.type
        moved = tensor.to(dtype or tensor.dtype, copy=copy or goes_there != is_there(tensor))
        return self._mark(moved) if goes_there else moved

    def _placed(self, tensor, goes_there):
        if goes_there == is_there(tensor):
            return tensor
        copied = tensor.detach().clone().requires_grad_(tensor.requires_grad)  # it may share another's storage
        return self._mark(copied) if goes_there else copied

    def _mark(self, tensor):
        if tensor.dtype == torch.float64:
            raise TypeError("the MPS framework doesn't support float64")
        if not is_there(tensor) and tensor.nbytes > self.largest_tensor:
            raise torch.OutOfMemoryError("The imitated device is out of memory.")
        tensor.untyped_storage().is_foreign = True
        return tensor


@contextmanager
def imitated_gpu():
    """Inside this, and in this thread, the device "mps" exists."""
    imitation = Imitation()
    with (
        mock.patch("torch.backends.mps.is_available", lambda: True),
        mock.patch("torch.mps.recommended_max_memory", lambda: imitation.total_bytes),
        mock.patch("torch.mps.current_allocated_memory", lambda: imitation.used_bytes),
        mock.patch("torch.Event"),  # which `generate` waits on
        imitation,
    ):
        yield imitation
