"""A stand-in for torch, which the tests do not install."""

import numpy as np


class Tensor:
    """As much of torch's as matters: it gives no array until it is detached, nor one of a type that NumPy lacks."""

    def __init__(self, array, is_attached=True, is_half=False):
        self.array, self.is_attached, self.is_half = np.asarray(array), is_attached, is_half
        self.dtype, self.ndim = "torch.dtype", self.array.ndim

    def detach(self):
        return Tensor(self.array, False, self.is_half)

    def cpu(self):
        return self

    to_dense = cpu

    def float(self):
        return Tensor(self.array, self.is_attached)

    def is_floating_point(self):
        return self.array.dtype.kind == "f"

    def element_size(self):
        return 2 if self.is_half else self.array.itemsize

    def numpy(self):
        assert not (self.is_attached or self.is_half)
        return self.array

    def __array__(self, *_, **__):
        return self.numpy()

    def __len__(self):
        return len(self.array)

    def __iter__(self):
        return (Tensor(item) for item in self.array)
