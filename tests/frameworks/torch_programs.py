"""PyTorch programs for a real GPU. Each prints a result that a checker must not change."""

import os
import sys

os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
if sys.argv[1] == "expandable_segments":
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"

if sys.argv[1] == "async_graph":
    os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
if sys.argv[1] == "uncached_libraries":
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


def uncached_libraries():
    return libraries()


def language_model():
    import transformers

    sizes = {"hidden_size": 64, "intermediate_size": 136, "num_attention_heads": 4}
    config = transformers.LlamaConfig(vocab_size=257, num_hidden_layers=2, **sizes)
    model = transformers.LlamaForCausalLM(config).cuda()
    tokens = torch.randint(257, (3, 37)).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    for _ in range(4):
        optimizer.zero_grad()
        (loss := model(tokens, labels=tokens).loss).backward()
        optimizer.step()
    text = model.generate(tokens[:, :5], max_new_tokens=24, num_beams=2, do_sample=False)
    return f"{loss.item():.3f}", text.tolist()


def lightning_lstm():
    import lightning

    class Forecaster(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.lstm = nn.LSTM(7, 33, 2, batch_first=True, dropout=0.1)

        def training_step(self, batch):
            return self.lstm(batch)[0].square().mean()

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    trainer = lightning.Trainer(max_epochs=2, devices=1, enable_checkpointing=False, **quiet)
    trainer.fit(model := Forecaster(), torch.utils.data.DataLoader(torch.randn(50, 11, 7), 8))
    return f"{model.lstm.weight_hh_l0.sum().item():.3f}"


def attention():
    from torch.nn.attention import SDPBackend, sdpa_kernel

    results = []
    for name in ("MATH", "FLASH_ATTENTION", "EFFICIENT_ATTENTION", "CUDNN_ATTENTION"):
        for length, is_causal in ((128, True), (77, False)):
            inputs = [torch.randn(2, 3, length, 64).cuda().half().requires_grad_() for _ in "qkv"]
            with sdpa_kernel(getattr(SDPBackend, name)):
                output = nn.functional.scaled_dot_product_attention(*inputs, is_causal=is_causal)
            output.float().square().sum().backward()
            results += [output.float().abs().mean(), inputs[2].grad.float().abs().mean()]
    return [f"{result.item():.2f}" for result in results]


def linear_algebra():
    results = []
    for shape in ((13, 13), (5, 9, 9), (300, 300)):
        for dtype in (torch.float32, torch.complex128):
            matrix = torch.randn(shape, dtype=dtype).cuda()
            positive = matrix @ matrix.mH + torch.eye(shape[-1], device="cuda")
            for name in "cholesky det eigh inv ldl_factor lu matrix_rank pinv qr svd".split():
                result = getattr(torch.linalg, name)(positive / shape[-1])
                results.append(result[0] if isinstance(result, tuple) else result)
            results += [torch.linalg.lstsq(positive, matrix).solution, torch.linalg.eigvals(matrix)]
            results += [torch.linalg.solve(positive, matrix), torch.linalg.matrix_exp(matrix / 9)]
    return [f"{result.abs().double().mean().item():.3g}" for result in results]


def consume(tensors, answers):
    while (tensor := tensors.get()) is not None:
        answers.put(tensor.add_(1).sum().item())
        del tensor


def shared_tensors():
    context = torch.multiprocessing.get_context("spawn")
    tensors, answers = context.SimpleQueue(), context.SimpleQueue()
    consumer = context.Process(target=consume, args=(tensors, answers))
    consumer.start()
    results = []
    for size in (1000, 3000, 1 << 22, 1000):
        tensors.put(tensor := torch.ones(size, device="cuda"))
        results += [answers.get(), tensor.sum().item()]
    tensors.put(None)
    consumer.join()
    return results


def reduce_overhead():
    model = torch.compile(small_model(), mode="reduce-overhead")
    after = torch.compile(lambda outputs: (outputs.sin() * 2).softmax(1), dynamic=True)
    results = [train(model, torch.randn(6, 33, 64).cuda())]
    with torch.no_grad():
        for rows in (5, 70, 5, 70, 5, 70, 5, 70):
            outputs = model(torch.randn(rows, 64).cuda())
            results += [f"{after(outputs).max().item():.4f}", outputs.cpu().shape]
            results.append(f"{(outputs @ outputs.T).sum().item():.2f}")
    return results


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
    with torch.profiler.profile(profile_memory=True) as profile:
        train(small_model(), torch.randn(2, 32, 64).cuda())
    on_gpu = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    assert on_gpu, "the profiler recorded no GPU event"
    allocated = sum(max(e.self_device_memory_usage, 0) for e in profile.events())
    assert allocated, "the profiler recorded no tensor"
    return len(on_gpu), allocated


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
