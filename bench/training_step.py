"""Times a ResNet-18 training step in PyTorch. It is a worker for compare.py, as in timing.hpp."""

import os
import sys
import time

import torch
import torchvision

BATCHES = {"training-step": 64, "small-training-step": 8}


def main() -> None:
    torch.manual_seed(0)
    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(max(BATCHES.values()), 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (len(images),), device="cuda")

    def timed_step(batch: int) -> int:
        start = time.perf_counter_ns()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images[:batch]), labels[:batch]).backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter_ns() - start

    for batch in BATCHES.values():
        timed_step(batch)
    # Two cores: the backward pass has a thread of its own.
    cores = sorted(os.sched_getaffinity(0))[-2:]
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)
    for work in map(str.strip, sys.stdin):
        timed_step(BATCHES[work])
        print(work, timed_step(BATCHES[work]), flush=True)


if __name__ == "__main__":
    main()
