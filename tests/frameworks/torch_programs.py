"""PyTorch programs for a real GPU. Each prints a result that a checker must not change."""

import os
import sys

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
if sys.argv[1] == "expandable_segments":
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"

import torch  # noqa: E402
from torch import nn  # noqa: E402


def train(model, batches):
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for inputs in batches:
        optimizer.zero_grad()
        loss = model(inputs).float().square().mean()
        loss.backward()
        optimizer.step()
    return f"{loss.item():.4f}"


def small_model():
    return nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.Linear(256, 8)).cuda()


def resnet():
    import torchvision

    torch.backends.cudnn.deterministic = True
    return train(torchvision.models.resnet18().cuda(), torch.randn(4, 16, 3, 128, 128).cuda())


def transformer():
    layer = nn.TransformerEncoderLayer(128, 2, batch_first=True)
    with torch.autocast("cuda", torch.bfloat16):
        return train(nn.TransformerEncoder(layer, 2).cuda(), torch.randn(4, 8, 64, 128).cuda())[:4]


def data_loader():
    model = small_model()
    loader = torch.utils.data.DataLoader(torch.randn(256, 64), 32, num_workers=2, pin_memory=True)
    return train(model, (batch.cuda(non_blocking=True) for batch in loader))


def compiled():
    return train(torch.compile(small_model()), torch.randn(4, 32, 64).cuda())


def cuda_graph():
    model = small_model()
    inputs = torch.randn(32, 64).cuda()
    graphed = torch.cuda.make_graphed_callables(model, (inputs,))
    return train(graphed, [inputs] * 4)


def expandable_segments():
    total = 0.0
    for size in (1 << 20, 1 << 26, 1 << 24):
        total += torch.ones(size, device="cuda").sum().item()
        torch.cuda.empty_cache()
    return total, train(small_model(), torch.randn(4, 32, 64).cuda())


def profiler():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        train(small_model(), torch.randn(2, 32, 64).cuda())
    on_gpu = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    assert on_gpu, "the profiler recorded no GPU event"
    return len(on_gpu)


def keeps_outputs():
    model = small_model()
    inputs = torch.randn(16384, 64).cuda()
    history = []
    for _ in range(100):
        history.append(model(inputs))  # => growth
    return len(history)


if __name__ == "__main__":
    torch.manual_seed(0)
    print(globals()[sys.argv[1]]())
