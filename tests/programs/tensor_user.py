"""Uses the stand-in for PyTorch's pool. With --fixed, each program is correct."""

import sys

from little_torch import Tensor, extension, pool

EXTRA = 0 if "--fixed" in sys.argv else 1


def overrun(count=1000):
    neighbours = Tensor(count), Tensor(count)
    extension.launch_fill(neighbours[0].address, count + EXTRA)  # => overrun
    print(pool.profiled_bytes())


def overrun_into_the_next():
    overrun(1024)


def freed():
    tensor = Tensor(1000)
    address = tensor.address
    if EXTRA:
        del tensor  # => dropped
    extension.launch_fill(address, 1000)  # => freed


def in_a_graph():
    extension.begin_capture()
    tensor = Tensor(1000)
    extension.launch_fill(tensor.address, 1000 + EXTRA)  # => in_a_graph
    del tensor
    smaller_in_its_place = Tensor(10)
    extension.end_capture()
    extension.replay()
    del smaller_in_its_place
    extension.destroy_graph()


def keeps_outputs():
    Tensor(100 << 20)
    history = []
    for _ in range(100):
        output = Tensor(1 << 20)  # => keeps_outputs
        extension.launch_fill(output.address, 1)
        history.append(output if EXTRA else Tensor(1))


def runs_out():
    global held
    held = Tensor(1 << 20)
    block = extension.allocate(1024)
    Tensor(1 << 38 if EXTRA else 1)  # => runs_out
    extension.release(block)


def waits():
    Tensor(1 << 20)
    tensor = Tensor(256)
    print(tensor.address, flush=True)
    sys.stdin.read()


globals()[sys.argv[1]]()
