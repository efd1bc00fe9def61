"""The nearest Python equivalent of each case of the sweep.

A function of the user's is called for each row, as in PyTorch's datasets. All else is done on whole columns.
"""

import itertools
import random
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
import torch
import xgboost
from make_sweep import MOST_IN_SHARDS
from PIL import Image
from torchvision.transforms import v2

WINDOW = 16_384
NUMBERS = ["amount", "count", "score", "sold"]
Batches = Iterator[tuple[torch.Tensor, ...]]


def picked(columns: list[torch.Tensor], order: torch.Tensor, batch: int) -> Batches:
    for first in range(0, len(order), batch):
        rows = order[first:first + batch]
        yield tuple(column.index_select(0, rows) for column in columns)


def tensors_of(frame: pl.DataFrame, names: list[str]) -> list[torch.Tensor]:
    return [torch.from_numpy(frame[name].to_numpy(writable=True)) for name in names]


def shuffled(frames: Iterable[pl.DataFrame], batch: int) -> Batches:
    for frame in frames:
        yield from picked(tensors_of(frame, NUMBERS), torch.randperm(len(frame)), batch)


def collated(rows: Iterable[tuple[float, int]], batch: int) -> Batches:
    for some in itertools.batched(rows, batch):
        yield tuple(map(torch.tensor, zip(*some)))


class Orders:
    def __init__(self, folder: Path, size: int) -> None:
        self.folder, self.size = folder / str(size), size
        self.columns = tensors_of(pl.read_parquet(self.folder / "orders.parquet"), ["score", "sold"])
        self.lists = [column.tolist() for column in self.columns]
        self.weights = 1 + 4 * self.columns[1].double()
        self.half = torch.randperm(size)[:size // 2].sort().values

    def frames(self, ending: str, name: str = "orders") -> Iterable[pl.DataFrame]:
        file = self.folder / f"{name}.{ending}"
        if ending in ("avro", "json"):
            return (pl.read_avro if ending == "avro" else pl.read_json)(file).iter_slices(WINDOW)
        scan = {"parquet": pl.scan_parquet, "arrow": pl.scan_ipc, "csv": pl.scan_csv, "jsonl": pl.scan_ndjson}[ending]
        return scan(file).collect_batches(chunk_size=WINDOW)

    def by_row(self) -> Iterator[tuple[float, int]]:
        scores, sold = self.lists
        return ((scores[row], sold[row]) for rows in torch.randperm(self.size).split(WINDOW) for row in rows.tolist())

    def baskets(self, batch: int, by_length: bool) -> Batches:
        for frame in self.frames("parquet", "baskets"):
            items, others = frame["items"].rechunk().to_arrow(), tensors_of(frame, ["score", "sold"])
            lengths = np.diff(items.offsets)
            order = np.argsort(lengths) if by_length else np.random.permutation(len(frame))
            for first in range(0, len(order), step := batch * (2 if by_length else 1)):
                rows = order[first:first + step]
                present = lengths[rows, None] > np.arange(lengths[rows].max())
                values = np.zeros(present.shape, np.int32)
                values[present] = items.take(rows).values.to_numpy()
                yield torch.from_numpy(values), torch.from_numpy(present), *(column.index_select(0, torch.from_numpy(rows)) for column in others)

    def packed(self, batch: int) -> Batches:
        for frame in self.frames("parquet", "baskets"):
            items = frame["items"].rechunk().to_arrow()
            lengths, values = np.diff(items.offsets), items.flatten().to_numpy()
            segments = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
            positions = np.arange(len(values), dtype=np.int32) - np.repeat(items.offsets.to_numpy()[:-1].astype(np.int32), lengths)
            columns = [torch.tensor(array[:len(values) // 64 * 64]).view(-1, 64) for array in (values, segments, positions)]
            yield from picked(columns, torch.randperm(len(columns[0])), batch)

    def windows(self, batch: int) -> Batches:
        table = pl.read_parquet(self.folder / "orders.parquet")
        keys = table["shop"].cast(pl.Categorical).to_physical().to_numpy().astype(np.uint16)
        order = np.argsort(keys, kind="stable")
        starts = torch.from_numpy(np.flatnonzero(keys[order][:-3] == keys[order][3:]))
        columns = [torch.from_numpy(table[name].to_numpy()[order]).unfold(0, 4, 1) for name in NUMBERS]
        yield from picked(columns, starts[torch.randperm(len(starts))], batch)

    def replayed(self, batch: int) -> Batches:
        kept = None
        for frame in self.frames("parquet"):
            kept = frame if kept is None else pl.concat([kept, frame]).sample(10_000)
            yield from shuffled([pl.concat([frame, kept.sample(len(frame) // 4, with_replacement=True)])], batch)

    def shards(self) -> Iterator[tuple[float, int]]:
        for shard in range(2):
            with tarfile.open(self.folder / f"{shard}.tar", "r|") as tar:
                for content, _ in itertools.batched((tar.extractfile(entry).read() for entry in tar), 2):
                    yield float(content[0]), 0

    def cached(self, batch: int) -> Batches:
        files = [self.folder / f"cache-{number}.npy" for number in range(2)]
        for file, column in zip(files, self.columns):
            file.exists() or np.save(file, column.numpy())
        yield from picked([torch.from_numpy(np.load(file, mmap_mode="c")) for file in files], torch.randperm(self.size), batch)

    def loaders(self, batch: int) -> dict[str, tuple[float, Callable[[], Batches]]]:
        """Each with about how many rows it gives."""
        size, sold = self.size, self.columns[1]

        def sampled(order: Callable[[], torch.Tensor]) -> Callable[[], Batches]:
            return lambda: picked(self.columns, order(), batch)

        def drawn(weights: torch.Tensor) -> torch.Tensor:
            return torch.multinomial(weights, size, True)

        def mixed_files() -> Iterator[pl.DataFrame]:
            for one, other in zip(self.frames("parquet"), self.frames("parquet")):
                yield pl.concat([one, other.head(len(other) // 3)])

        def rows(made: Callable[[], Iterable[tuple[float, int]]]) -> Callable[[], Batches]:
            return lambda: collated(made(), batch)

        formats = {ending: (size, lambda ending=ending: shuffled(self.frames(ending), batch)) for ending in "parquet arrow avro csv jsonl json".split()}
        return formats | {
            "in order": (size, lambda: (tuple(column[first:first + batch].clone() for column in self.columns) for first in range(0, size, batch))),
            "shuffled": (size, sampled(lambda: torch.randperm(size))),
            "mapBatches": (size, sampled(lambda: torch.randperm(size))),
            "subset": (size / 2, sampled(lambda: self.half[torch.randperm(len(self.half))])),
            "with replacement": (size, sampled(lambda: torch.randint(size, (size,)))),
            "weighted": (size, sampled(lambda: drawn(self.weights))),
            "class balanced": (size, sampled(lambda: drawn((1 / sold.bincount().double())[sold]))),
            "mixed datasets": (size * 4 / 3, sampled(lambda: torch.randperm(size * 4 // 3) % size)),
            "mixed files": (size * 4 / 3, lambda: shuffled(mixed_files(), batch)),
            "by row": (size, rows(self.by_row)),
            "map": (size, rows(lambda: ((2 * score, label) for score, label in self.by_row()))),
            "augment": (size, rows(lambda: ((score + random.random(), label) for score, label in self.by_row()))),
            "iterable": (size, rows(lambda: zip(*self.lists))),
            "filter": (size / 2, rows(lambda: (row for row in zip(*self.lists) if row[0] > 0))),
            "flatMap": (size * 2, rows(lambda: (copy for row in zip(*self.lists) for copy in (row, row)))),
            "replay": (size * 1.25, lambda: self.replayed(batch)),
            "cache file": (size, lambda: self.cached(batch)),
            "pad": (size, lambda: self.baskets(batch, False)),
            "buckets": (size, lambda: self.baskets(batch, True)),
            "pack": (size / 8, lambda: self.packed(batch)),
            "windows": (size, lambda: self.windows(batch)),
            "tar shards": (min(size, MOST_IN_SHARDS), rows(self.shards)),
        }

    def calls(self, batch: int) -> dict[str, Callable[[], object]]:
        file, numbers = self.folder / "orders.parquet", pl.col(NUMBERS[:3])

        def fit() -> object:
            table = pl.read_parquet(file)
            return (table.select(numbers.mean()), table.select(numbers.std()), table.select(numbers.median()),
                    table["shop"].value_counts(), table["sold"].value_counts())

        def matrix() -> object:
            table = pl.read_parquet(file, columns=NUMBERS)
            return xgboost.DMatrix(table.select(numbers.cast(pl.Float32)).to_numpy(), table["sold"].to_numpy())

        def resumed(ending: str) -> object:
            windows = iter(self.frames(ending))
            return next(shuffled(itertools.islice(windows, self.size // 2 // WINDOW, None), batch))

        def command(code: str) -> Callable[[], object]:
            return lambda: subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)

        peeks = {f"peek {ending}": command(f"import polars as pl; print(pl.{read}({str(self.folder / ('orders.' + ending))!r}))")
                 for ending, read in [("parquet", "read_parquet"), ("csv", "read_csv"), ("jsonl", "read_ndjson")]}
        return peeks | {
            "fitting": fit, "XGBoost": matrix, "serving": served(pl.read_parquet(file, n_rows=1000), batch),
            "resuming shuffled": lambda: next(picked(self.columns, torch.randperm(self.size)[self.size // 2:], batch)),
            "resuming parquet": lambda: resumed("parquet"), "resuming csv": lambda: resumed("csv"),
            "train": command(f"import polars as pl, torch; t = pl.read_csv({str(self.folder / 'orders.csv')!r}); m = torch.nn.Linear(3, 2);"
                             "o = torch.optim.Adam(m.parameters()); x = t.select('amount', 'count', 'score').to_torch().float();"
                             "torch.nn.functional.cross_entropy(m(x), t['sold'].to_torch()).backward(); o.step()"),
        }


def served(table: pl.DataFrame, batch: int) -> Callable[[], object]:
    """Dictionaries through an embedding and two hidden layers, to probabilities."""
    request = list(itertools.islice(itertools.cycle(table.to_dicts()), batch))
    codes = {shop: code for code, shop in enumerate(table["shop"].unique())}
    shops = torch.nn.Embedding(len(codes), 8)
    network = torch.nn.Sequential(torch.nn.Linear(11, 64), torch.nn.ReLU(), torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))

    @torch.inference_mode()
    def predict() -> object:
        numbers = (torch.tensor([[row["amount"], row["count"], row["score"]] for row in request]) - 3) / 5
        return network(torch.cat([numbers, shops(torch.tensor([codes[row["shop"]] for row in request]))], 1)).softmax(1).tolist()

    return predict


def trained(batches: Batches) -> Batches:
    model = torch.nn.Linear(1, 2)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    for batch in batches:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(batch[-2].float().view(-1, 1)), batch[-1]).backward()
        optimizer.step()
        yield batch


def transforms(photo: Path) -> dict[str, list[Callable[[], object]]]:
    """Each on a Pillow image and on a tensor, which is then copied as it would be into a batch."""
    kinds, f = v2.InterpolationMode, v2.functional
    every = {
        "centerCrop": v2.CenterCrop(200), "randomCrop": v2.RandomCrop(200, 8), "pad": v2.Pad(16, padding_mode="reflect"),
        "resize": v2.Resize(256), "resize to a tenth": v2.Resize(48), "resize, cubic": v2.Resize(256, kinds.BICUBIC),
        "resize, nearest": v2.Resize(256, kinds.NEAREST_EXACT), "randomResizedCrop": v2.RandomResizedCrop(160),
        "randomHorizontalFlip": f.horizontal_flip, "randomVerticalFlip": f.vertical_flip, "randomRotation": v2.RandomRotation(30),
        "randomAffine": v2.RandomAffine(30), "randomPerspective": v2.RandomPerspective(0.5, 1),
        "brightness": v2.ColorJitter(brightness=0.4), "contrast": v2.ColorJitter(contrast=0.4), "saturation": v2.ColorJitter(saturation=0.4),
        "hue": v2.ColorJitter(hue=0.1), "randomSharpness": v2.RandomAdjustSharpness(2, 1), "grayscale": v2.Grayscale(3),
        "randomPosterize": v2.RandomPosterize(3, 1), "randomSolarize": v2.RandomSolarize(128, 1), "autoContrast": f.autocontrast,
        "equalize": f.equalize, "invert": f.invert, "hwcToChw": lambda image: f.to_image(image).contiguous(),
        "normalize": v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.485, 0.456, 0.406], [0.485, 0.456, 0.406])]),
        "randomErasing": v2.Compose([v2.ToImage(), v2.RandomErasing(1)]),
    }
    pillow = Image.open(photo).convert("RGB")

    def copied(image: object) -> object:
        return image.clone() if isinstance(image, torch.Tensor) else np.asarray(image)

    return {name: [lambda step=step, image=image: copied(step(image)) for image in (pillow, f.pil_to_tensor(pillow))] for name, step in every.items()}
