"""Leaks device memory in a native library that a PyTorch program loads, as an extension would."""

import ctypes
import sys

import torch

torch.zeros(8, device="cuda")
ctypes.CDLL(sys.argv[1]).leak_in_plugin()
print("done")
