"""Triton programs for a real GPU. Each prints a result. No size is a multiple of a tile."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def add_one(data, count, tile: tl.constexpr):
    at = tl.program_id(0) * tile + tl.arange(0, tile)
    tl.store(data + at, tl.load(data + at, at < count) + 1, at < count)


@triton.jit
def normalize_rows(data, width, tile: tl.constexpr):
    columns = tl.arange(0, tile)
    row = data + tl.program_id(0) * width + columns
    values = tl.load(row, columns < width, other=0)
    tl.store(row, values / tl.sum(values), columns < width)


@triton.jit
def square(matrix, out, side, tile: tl.constexpr):
    rows = (tl.program_id(0) * tile + tl.arange(0, tile))[:, None]
    columns = (tl.program_id(1) * tile + tl.arange(0, tile))[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, side, tile):
        inner = start + tl.arange(0, tile)
        across, down = inner[None, :], inner[:, None]
        left = tl.load(matrix + rows * side + across, (rows < side) & (across < side), other=0)
        right = tl.load(matrix + down * side + columns, (down < side) & (columns < side), other=0)
        total += tl.dot(left, right)
    tl.store(out + rows * side + columns, total, (rows < side) & (columns < side))


def add(count=1000):
    data = torch.zeros(1000, device="cuda")
    add_one[(4,)](data, count, 256)  # => overrun
    return data.sum().item()


def add_too_many():
    return add(1001)


def products():
    side = 208
    torch.manual_seed(0)
    matrix = torch.rand(side, side, device="cuda").half()
    out = torch.empty(side, side, device="cuda")
    # The smaller tile is multiplied by one warp, and the larger by a group of them.
    for tile in (32, 64):
        square[(triton.cdiv(side, tile),) * 2](matrix, out, side, tile)
        torch.testing.assert_close(out, matrix.float() @ matrix.float(), rtol=1e-3, atol=0)
    normalize_rows[(side,)](out, side, 256)
    return f"{out.max().item():.5f}"


if __name__ == "__main__":
    print(globals()[sys.argv[1]]())
