"""PyTorch on the workloads of `millrace bench gpu`, `training` and `training-large`. It needs a CUDA build of PyTorch and nothing else."""
import json
import statistics
import time
from collections.abc import Callable, Iterable, Iterator

import torch
from torch import nn
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, TensorDataset

Batch = tuple[torch.Tensor, ...]
GPU = torch.device("cuda")


def seconds(work: Callable[[], object], passes: int = 3) -> float:
    """Returns the median time, after one pass that warms up."""
    times = []
    for _ in range(passes + 1):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def data_loader(columns: Batch, size: int, workers: int) -> Callable[[], Iterator[Batch]]:
    """Fetches whole batches, which is much faster than the default of row by row."""
    data = TensorDataset(*columns)
    batches = BatchSampler(RandomSampler(data), size, drop_last=False)
    loader = DataLoader(data, sampler=batches, batch_size=None, num_workers=workers, pin_memory=True, persistent_workers=workers > 0)
    return lambda: (tuple(column.to(GPU, non_blocking=True) for column in batch) for batch in loader)


def by_hand(columns: Batch, size: int, threads: int) -> Callable[[], Iterator[Batch]]:
    """Gathers straight into pinned memory, and copies on a second stream."""
    stream = torch.cuda.Stream()

    def epoch() -> Iterator[Batch]:
        torch.set_num_threads(threads)
        for rows in torch.randperm(len(columns[0])).split(size):
            pinned = [torch.index_select(c, 0, rows, out=torch.empty((len(rows), *c.shape[1:]), dtype=c.dtype, pin_memory=True)) for c in columns]
            with torch.cuda.stream(stream):
                batch = tuple(column.to(GPU, non_blocking=True) for column in pinned)
            torch.cuda.current_stream().wait_stream(stream)
            for column in batch:
                column.record_stream(torch.cuda.current_stream())
            yield batch

    return epoch


def check_images(batches: Iterable[Batch]) -> None:
    wrong = torch.zeros((), dtype=torch.int64, device=GPU)
    for images, sums in batches:
        wrong += (images.sum(1) != sums).count_nonzero()
    assert wrong.item() == 0


def sum_labels(batches: Iterable[Batch]) -> None:
    total = torch.zeros((), dtype=torch.int64, device=GPU)
    for _, labels in batches:
        total += labels.sum()


def table(rows: int) -> Batch:
    return torch.randn(rows, 64), torch.randint(0, 10, (rows,))


def training(rows: int, *hidden: int) -> float:
    widths = [64, *hidden]
    layers = [layer for pair in zip(widths, hidden) for layer in (nn.Linear(*pair), nn.ReLU())]
    model = nn.Sequential(*layers, nn.Linear(widths[-1], 10)).to(GPU)
    adam = torch.optim.Adam(model.parameters(), fused=True)
    x, y = table(rows)

    def epoch() -> None:
        for chosen in torch.randperm(rows).split(256):
            adam.zero_grad()
            inputs, labels = (column.index_select(0, chosen).to(GPU, non_blocking=True) for column in (x, y))
            nn.functional.cross_entropy(model(inputs), labels).backward()
            adam.step()

    torch.set_num_threads(1)
    return rows / seconds(epoch)


if __name__ == "__main__":
    cores = torch.get_num_threads()
    pixels = torch.randint(0, 256, (8192, 224 * 224 * 3), dtype=torch.uint8)
    images, numbers = (pixels, torch.cat([part.sum(1) for part in pixels.split(256)])), table(1 << 20)
    figures = {}
    for name, loading, setting in ("DataLoader", data_loader, 0), ("DataLoader", data_loader, 8), ("by hand", by_hand, 1), ("by hand", by_hand, cores):
        large, small = loading(images, 64, setting), loading(numbers, 256, setting)
        figures[f"{name} ({setting}) GB/s"] = pixels.numel() / seconds(lambda: check_images(large())) / 1e9
        figures[f"{name} ({setting}) table rows/s"] = len(numbers[0]) / seconds(lambda: sum_labels(small()))
    figures["training rows/s"] = training(200_000, 128)
    figures["training-large rows/s"] = training(50_000, 4096, 4096, 4096)
    print(json.dumps({name: round(figure, 1) for name, figure in figures.items()}))
