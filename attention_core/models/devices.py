"""Where a model runs, and how much memory it has there. A GPU's is its own, so the settings' budget does not apply."""

import torch

from attention_core.errors import DeviceFullError, InputError
from attention_core.phrases import phrase
from attention_core.settings import MB, settings

_SHARE_FOR_MODELS = 0.8  # of a GPU's memory; the rest is for their passes


def named(name: str) -> torch.device:
    available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    processor, _, index = name.partition(":")
    if not available.get(processor) or (index and not (index.isdecimal() and int(index) < torch.cuda.device_count())):
        choices = ", ".join(each for each, present in available.items() if present)
        raise InputError(
            phrase(
                "The device “{name}” is not available to PyTorch here. Choose from: {choices}.",
                name=name,
                choices=choices,
            )
        )
    return torch.device(name)


def models_bytes(gpu: torch.device) -> int:
    """Room for all the models that a server holds there."""
    total = torch.mps.recommended_max_memory() if gpu.type == "mps" else torch.cuda.mem_get_info(gpu)[1]
    return int(_SHARE_FOR_MODELS * total)


def free_bytes(gpu: torch.device) -> int:
    """With what PyTorch has taken from the driver and is not using."""
    if gpu.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    return torch.cuda.mem_get_info(gpu)[0] + torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)


def work_bytes(device: torch.device) -> int:
    """Room for the temporary tensors of one job."""
    return settings().work_bytes if device.type == "cpu" else free_bytes(device) // 2


def require_room(gpu: torch.device, model: str, nbytes: int, room: int) -> None:
    if nbytes > room:
        raise DeviceFullError(
            phrase(
                "{model} needs {needed:,.0f} MB, and {device} has room for {room:,.0f} MB. Choose a smaller model. "
                "In bfloat16 a model takes half the memory of float32.",
                model=model,
                needed=nbytes / MB,
                device=str(gpu),
                room=room / MB,
            )
        )
