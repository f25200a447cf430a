"""PyTorch programs for a real GPU. Each prints a result that a checker must not change."""

import os
import sys

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
if sys.argv[1] == "expandable_segments":
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"

if sys.argv[1] == "async_graph":
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
if sys.argv[1] == "libraries":
    # Each tensor is then a block of its own, against which its size is held.
    os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"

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


def async_graph():
    return cuda_graph()


def libraries():
    def tensor(*shape, dtype=torch.float32):
        return torch.randn(*shape, device="cuda").to(dtype).requires_grad_()

    results = []
    for layer in (nn.LSTM(8, 16, 2, bidirectional=True, dropout=0.1), nn.GRU(8, 16), nn.RNN(8, 4)):
        packed = nn.utils.rnn.pack_padded_sequence(tensor(5, 3, 8), [5, 3, 1])
        results += [layer.cuda()(packed)[0].data, layer(tensor(5, 3, 8))[0]]
    scores = tensor(20, 2, 6).log_softmax(2)
    labels = torch.tensor([1, 2, 3, 4, 5], dtype=torch.int32)
    results.append(nn.functional.ctc_loss(scores, labels, [20, 20], [2, 3]))
    grid = nn.functional.affine_grid(tensor(2, 2, 3), [2, 3, 7, 5], align_corners=True)
    results.append(nn.functional.grid_sample(tensor(2, 3, 7, 5), grid, align_corners=True))
    results.append(nn.BatchNorm2d(3).cuda()(tensor(2, 3, 7, 5)))
    for dtype in (torch.float16, torch.bfloat16, torch.float64, torch.complex64):
        left, right = tensor(3, 17, 9, dtype=dtype), tensor(3, 33, 9, dtype=dtype)
        results += [left @ right.mT, left[0, ::2] @ right[1, 1], left[0, 0] @ right[0, 0]]
        results.append(nn.functional.linear(left[0], right[0], right[1, :, 0].contiguous()))
    square = tensor(4, 12, 12) + 8 * torch.eye(12, device="cuda")
    results += [torch.linalg.solve(square, square), torch.linalg.qr(square[0]).R]
    results += [torch.linalg.svdvals(square), torch.linalg.eigvalsh(square[0])]
    results.append(torch.linalg.solve_triangular(square[0], tensor(12, 5), upper=True))
    results.append(torch.eye(12, device="cuda").to_sparse_csr() @ tensor(12, 5))
    results.append(torch.fft.rfft2(square))
    sum(result.abs().float().sum() for result in results).backward()
    return len(results)


def faulthandler_survives():
    import subprocess

    script = """if True:
        import ctypes, faulthandler, subprocess, torch
        faulthandler.enable()
        torch.ones(1, device="cuda")
        subprocess.run(["true"])
        ctypes.string_at(0)"""
    torch.ones(1, device="cuda")
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return "Fatal Python error" in result.stderr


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


def side_streams():
    model = nn.Sequential(nn.Conv2d(3, 32, 3), nn.Flatten(), nn.Linear(32 * 62 * 62, 8)).cuda()
    uploads = torch.cuda.Stream()

    def prefetched():
        for batch in torch.randn(12, 64, 3, 64, 64).pin_memory():
            with torch.cuda.stream(uploads):
                inputs = batch.cuda(non_blocking=True)
            torch.cuda.current_stream().wait_stream(uploads)
            inputs.record_stream(torch.cuda.current_stream())
            yield inputs

    torch.backends.cudnn.deterministic = True
    return train(model, prefetched())


def forgets_to_wait():
    weights = torch.randn(64, 64).cuda()
    batch = torch.randn(64, 64).pin_memory()
    weights @ weights
    with torch.cuda.stream(torch.cuda.Stream()):
        inputs = batch.cuda(non_blocking=True)  # => raced
    return (inputs @ weights).shape  # => stream-race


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
