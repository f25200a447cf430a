"""Tests for pytest --cuguard. Those that must fail say so in their names."""

import cuguard
import pytest
from little_torch import Tensor, extension

kept = []


@pytest.fixture(scope="module")
def shared():
    block = extension.allocate(1 << 20)
    yield Tensor(1 << 20)
    extension.release(block)


@pytest.fixture
def blocks():
    yield (made := [])
    for block in made:
        extension.release(block)


@pytest.mark.cuguard_no_tensors_left
@pytest.mark.cuguard_max_peak(4100)
def test_clean(shared, blocks):
    cycle = [Tensor(1000)]
    cycle.append(cycle)
    blocks.append(extension.allocate(100))
    extension.launch_fill(cycle[0].address, 1000)


def test_leaking_fails():
    extension.allocate(321)


@pytest.mark.parametrize("again", (False, True))
def test_overrunning_fails(again):
    tensor = Tensor(1000)
    extension.launch_fill(tensor.address, 1001)


def test_keeping_a_tensor():
    kept.append(Tensor(10))


@pytest.mark.cuguard_no_tensors_left
def test_keeping_a_tensor_fails():
    kept.append(Tensor(10))


@pytest.mark.cuguard_no_tensors_left
def test_keeping_a_tensor_on_purpose():
    with cuguard.keep_until_exit():
        kept.append(Tensor(10))


@pytest.mark.cuguard_max_peak(bytes=3999)
def test_a_high_peak_fails():
    with cuguard.Peak():
        Tensor(1000)


def test_an_expected_finding():
    tensor = Tensor(1)
    with cuguard.expected("buffer-overrun"):
        extension.launch_fill(tensor.address, 2)


def test_the_context_manager():
    with cuguard.checked(no_tensors_left=True) as peak:
        Tensor(1000)
    assert peak.bytes == (4000 if cuguard.is_active() else 0)
    if cuguard.is_active():
        with pytest.raises(cuguard.FindingsError, match="40 B in 1 tensor from PyTorch"):
            with cuguard.checked(no_tensors_left=True):
                kept.append(Tensor(10))
        kept.pop()
        with pytest.raises(AssertionError, match="no finding"), cuguard.expected("leak"):
            pass
    with pytest.raises(ValueError, match="number of bytes"):
        cuguard.Peak("1GiB")
