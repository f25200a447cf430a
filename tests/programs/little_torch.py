"""Tensors from the stand-in for PyTorch's pool. POOL and EXTENSION name the two libraries."""

import os
from ctypes import CDLL, c_int, c_size_t, c_void_p

pool = CDLL(os.environ["POOL"])
extension = CDLL(os.environ["EXTENSION"])
for allocate in (pool.make_tensor, extension.allocate):
    allocate.argtypes, allocate.restype = [c_size_t], c_void_p
pool.drop_tensor.argtypes = extension.release.argtypes = [c_void_p]
extension.launch_fill.argtypes = [c_void_p, c_int]


class Tensor:
    def __init__(self, count):
        self.address = pool.make_tensor(4 * count)

    def __del__(self, drop=pool.drop_tensor):
        if self.address:
            drop(self.address)
