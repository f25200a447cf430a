"""Times a ResNet-18 training step in PyTorch. It is a worker for compare.py, as in timing.hpp."""

import os
import sys
import time

import torch
import torchvision

# Each work's batch size, and how many steps run before the CPU waits for the GPU.
WORKS = {"training-step": (64, 20), "waiting-step": (64, 1), "small-step": (8, 1)}


def main() -> None:
    torch.manual_seed(0)
    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(64, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (len(images),), device="cuda")

    def time_steps(batch: int, count: int) -> float:
        start = time.perf_counter_ns()
        for _ in range(count):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images[:batch]), labels[:batch]).backward()
            optimizer.step()
        torch.cuda.synchronize()
        return (time.perf_counter_ns() - start) / count

    for batch, _ in WORKS.values():
        time_steps(batch, 1)
    # Two cores: the backward pass has a thread of its own.
    cores = sorted(os.sched_getaffinity(0))[-2:]
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)
    for work in map(str.strip, sys.stdin):
        batch, count = WORKS[work]
        time_steps(batch, 1)
        print(work, time_steps(batch, count), flush=True)


if __name__ == "__main__":
    main()
