"""Leaks through a native library, from under nested Python calls."""

import ctypes
import sys


def größe(library):
    library.leak_in_plugin()  # => inner


def outer(library):
    sorted([library], key=größe)  # => outer


outer(ctypes.CDLL(sys.argv[1]))
