"""Bugs inside the pools of PyTorch and CuPy, for a real GPU. With --fixed, each is correct."""

import sys
import tempfile
from pathlib import Path

import torch
import triton
import triton.language as tl

FIXED = "--fixed" in sys.argv
EXTRA = 0 if FIXED else 8

BINDING = """
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>
void launch_fill(float* out, int count, cudaStream_t stream);
void fill_at(int64_t address, int64_t count) {
  launch_fill(reinterpret_cast<float*>(address), count, c10::cuda::getCurrentCUDAStream());
}
void fill(at::Tensor out, int64_t count) { fill_at(int64_t(out.data_ptr()), count); }
TORCH_LIBRARY(filler, m) { m.def("fill", fill).def("fill_at", fill_at); }
"""


def extension():
    from torch.utils import cpp_extension

    with tempfile.TemporaryDirectory() as folder:
        binding = Path(folder, "binding.cpp")
        binding.write_text(BINDING)
        sources = [str(binding), str(Path(__file__).with_name("extension_kernels.cu"))]
        options = {"extra_cuda_cflags": ["-lineinfo"], "is_python_module": False}
        cpp_extension.load("filler", sources, build_directory=folder, **options)
    return torch.ops.filler


@triton.jit
def double(data, out, count, tile: tl.constexpr):
    at = tl.program_id(0) * tile + tl.arange(0, tile)
    tl.store(out + at, 2 * tl.load(data + at, at < 1000), at < count)  # => store


@triton.jit
def double_unmasked(data, out, count, tile: tl.constexpr):
    at = tl.program_id(0) * tile + tl.arange(0, tile)
    values = tl.load(data + at)  # => load
    tl.store(out + at, 2 * values, at < count)


def zeros(count=1000):
    return torch.zeros(count, device="cuda")


def in_extension():
    filler = extension()
    first, second = zeros(1024), zeros(1024)
    filler.fill(first, 1024 + EXTRA)  # => overruns_into_the_next
    address = second.data_ptr()
    if not FIXED:
        del second  # => freed_early
    filler.fill_at(address, 1024)  # => given_a_freed_tensor


def unmasked_load():
    (double if FIXED else double_unmasked)[(4,)](zeros(), zeros(), 1000, 256)  # => unmasked_load


def overrun():
    double[(4,)](zeros(), zeros(), 1000 + EXTRA, 256)  # => overrun


def overrun_in_a_private_pool():
    with torch.cuda.use_mem_pool(torch.cuda.MemPool()):
        overrun()


def overrun_in_a_graph():
    def step(count):
        out = zeros()
        double[(4,)](data, out, count, 256)  # => overrun_in_a_graph
        total = out.sum()
        del out
        return total + zeros(4000).sum()

    data = zeros()
    step(1000)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step(1000 + EXTRA // 2)
    for _ in range(3):
        graph.replay()


def freed_before_a_replay():
    data, out = zeros(), zeros()
    double[(4,)](data, out, 1000, 256)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        double[(4,)](data, out, 1000, 256)
    graph.replay()
    data = data.fill_(1) if FIXED else data + 1
    graph.replay()  # => freed_before_a_replay


def compiled_index():
    gather = torch.compile(lambda data, at: torch.ops.aten._unsafe_index(data, [at]) + 1)
    gather(zeros(), torch.arange(1000 + EXTRA, device="cuda"))  # => compiled_index


def shrunk(*shape):
    tensor = torch.zeros(shape, device="cuda")
    tensor.untyped_storage().resize_(4 * (tensor.numel() - EXTRA))
    return tensor


def long_copy():
    shrunk(64, 64).cpu()  # => long_copy


def small_blas_operand():
    shrunk(64, 64) @ zeros(64 * 64).view(64, 64)  # => small_blas_operand


def small_dnn_operand():
    torch.conv2d(shrunk(2, 8, 64, 64), zeros(576).view(8, 8, 3, 3))  # => small_dnn_operand


def keeps_outputs():
    zeros(1 << 28)
    layer = torch.nn.Linear(1024, 1024).cuda().requires_grad_(False)
    inputs = zeros(1 << 20).view(1024, 1024)
    history = []
    for _ in range(100):
        output = layer(inputs)  # => keeps_outputs
        history.append(output.sum() if FIXED else output)


def runs_out():
    held = zeros(1 << 28)  # => holder
    try:
        zeros(1 << (20 if FIXED else 38))  # => runs_out
    except torch.OutOfMemoryError:
        del held


def raw_kernel():
    import threading

    import cupy

    source = 'extern "C" __global__ void fill(float* out) { out[threadIdx.x] = 1; }'
    kernel = cupy.RawKernel(source, "fill", ("-lineinfo",))
    arrays = []
    maker = threading.Thread(target=lambda: arrays.append(cupy.zeros(1000, "f")))
    maker.start()
    maker.join()
    kernel((1,), (1000 + EXTRA,), (arrays[0],))  # => raw_kernel


def error_after_more_launches(data):
    """Prints what the program hears at its sync, or before."""
    try:
        for _ in range(30):
            data.mul_(2)
        torch.cuda.synchronize()
    except RuntimeError as error:
        print(str(error).splitlines()[0])


def faults():
    data = zeros().mul_(2)

    class Huge:
        address, count = data.data_ptr(), 1000 if FIXED else 1 << 28
        __cuda_array_interface__ = {"shape": (count,), "typestr": "<f4", "data": (address, False)}

    huge = torch.as_tensor(Huge(), device="cuda")
    data.mul_(2)
    huge.mul_(2)  # => faults
    error_after_more_launches(data)


def asserts():
    data = zeros().mul_(2)
    data[torch.tensor([999 + EXTRA], device="cuda")]  # => asserts
    error_after_more_launches(data)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
