"""JAX, CuPy and Numba programs for a real GPU. Each prints a result."""

import os
import sys


def jax_training():
    os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"] = "0.1"
    import jax
    import jax.numpy as jnp

    images = jax.random.normal(jax.random.key(0), (8, 3, 32, 32))
    weights = jax.random.normal(jax.random.key(1), (4, 3, 3, 3))

    @jax.jit
    def loss(w):
        features = jax.lax.conv(images, w, (1, 1), "SAME").reshape(8, -1)
        return jnp.mean((features @ features.T) ** 2) * 1e-9

    for _ in range(4):
        weights -= 0.01 * jax.grad(loss)(weights)
    return f"{loss(weights):.3f}"


def cupy_maths():
    import cupy

    cupy.random.seed(0)
    matrix = cupy.random.rand(128, 128) + 8 * cupy.eye(128)
    with cupy.cuda.Stream.null:
        spectrum = cupy.fft.fft(cupy.linalg.solve(matrix, matrix @ matrix))
    return f"{float(cupy.sort(abs(spectrum)).sum()):.3f}"


def cupy_libraries():
    import cupy
    import cupyx.scipy.sparse
    from cupy import cublas

    results = [cupy.arange(8)]
    # Each later array is a block of its own, against which its size is held.
    cupy.cuda.set_allocator(None)
    for dtype in "fdFD":
        matrix = cupy.arange(35, dtype=dtype).reshape(5, 7)
        row, column = matrix[0].copy(), matrix[:, 0].copy()
        cublas.gemv("T", 1, matrix, column, 0, row)
        cublas.axpy(2, row, row.copy())
        results += [row, cublas.nrm2(row), cublas.iamax(row), cublas.dgmm("L", matrix, column)]
        results += [cublas.geam("T", "T", 1, matrix, 2, matrix), cublas.syrk("N", matrix)]
        results += [cublas.gemm("N", "T", matrix, matrix), cupy.linalg.pinv(matrix).shape]
        sparse = cupyx.scipy.sparse.csr_matrix(matrix)
        results += [sparse @ row, sparse @ matrix.T, (sparse @ sparse.T).toarray()]
    return len(results)


def cupy_streams():
    import cupy

    # Each array is a block of its own, and one of these is all of it.
    cupy.cuda.set_allocator(cupy.cuda.MemoryAsyncPool().malloc)
    first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    total = 0.0
    for number in range(8):
        with first:
            matrix = cupy.full((64, 64), number, "f")
            second.wait_event(first.record())
        with second:
            total += float(cupy.fft.fft(matrix @ matrix.copy()).real.sum())
    return total


def cupy_own_hooks():
    import cupy
    from cupy.cuda import memory_hook

    class Sizes(cupy.cuda.MemoryHook):
        name, seen = "sizes", []

        def malloc_postprocess(self, size, **others):
            self.seen.append(size)

    with Sizes():
        cupy.arange(1000).cumsum()
    return Sizes.seen, memory_hook.get_memory_hooks()


def numba_kernels():
    import numpy

    numpy.row_stack = numpy.vstack  # Some releases of Numba need this, which NumPy has dropped.
    from numba import cuda

    @cuda.jit
    def add_one(data):
        if cuda.grid(1) < data.size:
            data[cuda.grid(1)] += 1

    stream, total = cuda.stream(), 0
    for size in range(1000, 1013):
        data = cuda.to_device(numpy.ones(size), stream)
        add_one[4, 256, stream](data)
        result = data.copy_to_host(cuda.pinned_array(size), stream)
        stream.synchronize()
        total += result.sum()
    return total


def cupy_raw_leak():
    import cupy

    cupy.arange(8).sum()
    cupy.cuda.runtime.malloc(12345)  # => leak
    return "done"


if __name__ == "__main__":
    print(globals()[sys.argv[1]]())
