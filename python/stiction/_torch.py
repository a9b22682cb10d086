"""Gives the adapters that use PyTorch views of a batch's arrays."""

import numpy as np
import torch

from stiction._batch import Batch


def tensor_of(batch: Batch, name: str) -> torch.Tensor:
    """Returns a tensor that shares the memory of an array or a varied parameter."""
    array = batch.array(name)
    with torch.inference_mode(False):
        if not all(array.shape):
            device = "cpu" if batch.device is None else f"cuda:{batch.device}"
            return torch.from_numpy(np.empty(array.shape, array.dtype)).to(device)
        # PyTorch has no read-only tensors, so it needs a view without NumPy's flag.
        return torch.utils.dlpack.from_dlpack(batch._core.array(name)[0])
