"""The table of functions of include/cuguard/cuguard.h, if this process has the library."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_uint64, c_void_p


class Moment(ctypes.Structure):
    _fields_ = [("private", c_uint64 * 3)]


class Growth(ctypes.Structure):
    _fields_ = [("resources", c_uint64), ("bytes", c_uint64), ("allocations", c_uint64)]


class RawFinding(ctypes.Structure):
    _fields_ = [("kind", c_char_p), ("file", c_char_p), ("line", c_int), ("text", c_char_p)]


Handler = CFUNCTYPE(None, ctypes.POINTER(RawFinding), c_void_p)


class Table(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("checkpoint", CFUNCTYPE(Moment)),
        ("growth_since", CFUNCTYPE(Growth, Moment)),
        ("claim_leaks_since", CFUNCTYPE(None, Moment)),
        ("errors_since", CFUNCTYPE(c_size_t, Moment, Handler, c_void_p)),
        ("expect_since", CFUNCTYPE(c_size_t, Moment, c_char_p)),
        ("current_bytes", c_void_p),
        ("peak_bytes", c_void_p),
        ("exchange_window_peak", c_void_p),
        ("name", c_void_p),
        ("ignore", c_void_p),
        ("keep_until_exit", CFUNCTYPE(None, c_int)),
        ("fail_allocation", c_void_p),
        ("pool_alloc", c_void_p),
        ("pool_free", c_void_p),
        ("set_exemption", c_void_p),
        ("mark_shown_since", CFUNCTYPE(None, Moment)),
        ("tensors_since", CFUNCTYPE(Growth, Moment)),
        ("claim_tensors_since", CFUNCTYPE(None, Moment)),
        ("bytes_in_use", CFUNCTYPE(c_uint64)),
        ("exchange_peak_in_use", CFUNCTYPE(c_uint64, c_uint64)),
    ]


def find_table() -> Table | None:
    try:
        found = Table.in_dll(ctypes.CDLL(None), "cuguard_api_table")
    except ValueError:
        return None
    if found.size < ctypes.sizeof(Table):
        raise ImportError("the cuguard that checks this process is older than its Python package")
    return found


table = find_table()
