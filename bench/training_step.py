"""Times a ResNet-18 training step in PyTorch, and prints nanoseconds per step."""

import statistics
import time

import torch
import torchvision

BATCH = 64


def main() -> None:
    torch.manual_seed(0)
    model = torchvision.models.resnet18().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images = torch.randn(BATCH, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (BATCH,), device="cuda")

    def timed_step() -> int:
        start = time.perf_counter_ns()
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter_ns() - start

    timed_step()
    warm_up = 0
    while warm_up < 300_000_000:
        warm_up += timed_step()
    times: list[int] = []
    while len(times) < 3 or sum(times) < 1_000_000_000:
        times.append(timed_step())
    print("training-step", statistics.median(times))


if __name__ == "__main__":
    main()
