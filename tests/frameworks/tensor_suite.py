"""Tests for pytest --cuguard on a real GPU. Those that must fail say so in their names."""

import pytest
import torch
from tensor_bugs import double, zeros

kept = []


@pytest.fixture(scope="module")
def layer():
    return torch.nn.Linear(1000, 1000).cuda().requires_grad_(False)


@pytest.mark.cuguard_no_tensors_left
@pytest.mark.cuguard_max_peak(256 << 20)
def test_clean(layer):
    double[(4,)](layer(zeros(8000).view(8, 1000)), zeros(), 1000, 256)
    torch.nn.LSTM(8, 8, 2, dropout=0.1).cuda()(zeros(8).view(1, 8))[0].sum().backward()


@pytest.mark.cuguard_no_tensors_left
def test_leaking_fails(layer):
    kept.append(layer(zeros()))


def test_overrunning_fails():
    double[(4,)](zeros(), zeros(), 1001, 256)
