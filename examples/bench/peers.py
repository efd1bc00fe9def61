"""Measures the Python peers on one workload. Usage: peers.py WORKLOAD DATA_DIR
For the kafka workloads, give a local broker's address in place of DATA_DIR.

Prints one JSON object: peer name -> samples per second in the slowest, median and
fastest of five passes after one warm-up. Every batch ends as tensors and is touched once.
"""

import json
import os
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import msgspec
import numpy as np
import orjson
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import torch
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from torch.utils.data import DataLoader, TensorDataset
from torchvision import datasets, io
from torchvision.transforms import v2

Batch = tuple[torch.Tensor, torch.Tensor]
Peers = dict[str, Callable[[], Iterable[Batch]]]
CORES = len(os.sched_getaffinity(0))


def tensors(_: str) -> Peers:
    """1M rows of 64 floats and a label in memory, shuffled, batches of 256."""
    x, y = torch.randn(1_000_000, 64), torch.randint(0, 10, (1_000_000,))

    def gather() -> Iterator[Batch]:
        for rows in torch.randperm(len(x)).split(256):
            yield x.index_select(0, rows), y.index_select(0, rows)

    loader = DataLoader(TensorDataset(x, y), batch_size=256, shuffle=True)
    return {"torch-dataloader": lambda: loader, "torch-index-select-loop": gather}


def images(data: str) -> Peers:
    """JPEG, antialiased random resized crop to 224, flip, normalise; shuffled batches of 64."""
    augment = [v2.RandomResizedCrop(224, antialias=True), v2.RandomHorizontalFlip()]
    finish = [v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]

    def load(steps: list, **options: object) -> DataLoader:
        folder = datasets.ImageFolder(f"{data}/images", v2.Compose(steps), **options)
        return DataLoader(folder, batch_size=64, shuffle=True, num_workers=CORES, persistent_workers=True)

    pillow = load([*augment, v2.ToImage(), *finish])
    native = load([*augment, *finish], loader=io.decode_image)
    return {"torchvision-pillow": lambda: pillow, "torchvision-native": lambda: native}


def photos(data: str) -> Peers:
    """The same on 128 JPEGs of 12 megapixels."""
    return images(f"{data}/photos")


def shuffled(chunks: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    """Shuffles within each chunk and cuts it into batches of 256."""
    for chunk in chunks:
        x = torch.from_numpy(np.asarray(chunk.drop_columns("label").to_tensor(row_major=True)).copy())
        y = torch.from_numpy(chunk["label"].to_numpy().copy())
        for rows in torch.randperm(len(x)).split(256):
            yield x.index_select(0, rows), y.index_select(0, rows)


def from_polars(table: pl.LazyFrame) -> Iterator[Batch]:
    for frame in table.collect_batches(chunk_size=16_384):
        x, y = torch.from_numpy(frame.drop("label").to_numpy(order="c")), torch.from_numpy(frame["label"].to_numpy(writable=True))
        for rows in torch.randperm(len(x)).split(256):
            yield x.index_select(0, rows), y.index_select(0, rows)


def csv(data: str) -> Peers:
    """1M rows of 32 floats and a label streamed from CSV, shuffled in a window, batches of 256."""
    types = pyarrow.csv.ConvertOptions(column_types={f"f{i}": pa.float32() for i in range(32)})
    blocks = pyarrow.csv.ReadOptions(block_size=4 << 20)
    return {
        "pyarrow-torch": lambda: shuffled(pyarrow.csv.open_csv(f"{data}/table.csv", blocks, None, types)),
        "polars-torch": lambda: from_polars(pl.scan_csv(f"{data}/table.csv", schema_overrides={f"f{i}": pl.Float32 for i in range(32)})),
    }


def parquet(data: str) -> Peers:
    """The same table streamed from Parquet."""
    return {
        "pyarrow-torch": lambda: shuffled(pyarrow.parquet.ParquetFile(f"{data}/table.parquet").iter_batches(16_384)),
        "polars-torch": lambda: from_polars(pl.scan_parquet(f"{data}/table.parquet")),
    }


def windows_of(broker: str, values: list[bytes], window: int) -> Callable[[], Iterator[list[bytes]]]:
    """Fills a topic of 4 partitions. Returns what reads it, so many records at a time and with commits."""
    total, topic, config = len(values), f"peer-{uuid.uuid4()}", {"bootstrap.servers": broker}
    admin = AdminClient(config)
    admin.create_topics([NewTopic(topic, 4)])[topic].result()
    producer = Producer(config | {"queue.buffering.max.messages": total})
    for i, value in enumerate(values):
        producer.produce(topic, value, partition=i % 4)
    producer.flush()

    def consume() -> Iterator[list[bytes]]:
        tuning = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 10, "enable.auto.commit": False}
        consumer, seen = Consumer(config | tuning | {"group.id": topic}), 0
        consumer.assign([TopicPartition(topic, partition, 0) for partition in range(4)])
        while seen < total:
            messages = consumer.consume(min(window, total - seen), 10)
            if not messages:
                raise TimeoutError(f"the broker sent nothing for 10 s, after {seen} records")
            yield [message.value() for message in messages]
            seen += len(messages)
            consumer.commit(asynchronous=True)
        consumer.close()

    return consume


def topic_of(broker: str, values: list[bytes]) -> Callable[[Callable[[list[bytes]], Batch]], Iterator[Batch]]:
    """Returns what reads a new topic with a decoder, shuffled in a window, in batches of 256."""
    windows = windows_of(broker, values, 10_240)

    def consume(decode: Callable[[list[bytes]], Batch]) -> Iterator[Batch]:
        for x, y in map(decode, windows()):
            for rows in torch.randperm(len(x)).split(256):
                yield x.index_select(0, rows), y.index_select(0, rows)

    return consume


def kafka(broker: str) -> Peers:
    """1M records of 64 little-endian floats and a long."""
    layout = np.dtype([("x", "<f4", 64), ("y", "<i8")])
    records = np.zeros(1_000_000, layout)
    records["x"] = np.random.default_rng(0).standard_normal((len(records), 64), "float32")
    consume = topic_of(broker, [record.tobytes() for record in records])

    def decode(values: list[bytes]) -> Batch:
        window = np.frombuffer(bytearray().join(values), layout)
        return torch.from_numpy(window["x"]), torch.from_numpy(window["y"])

    return {"confluent-kafka-torch": lambda: consume(decode)}


def kafka_json(broker: str) -> Peers:
    """250,000 JSON records of 64 numbers with four decimals and a label."""
    rows = np.random.default_rng(0).standard_normal((250_000, 64)).round(4).tolist()
    consume = topic_of(broker, [orjson.dumps({"x": row, "label": 1}) for row in rows])

    class Row(msgspec.Struct, gc=False):
        x: list[float]
        label: int

    decoder = msgspec.json.Decoder(Row)

    def tensors_of(x: list[list[float]], y: list[int]) -> Batch:
        flat = np.fromiter(chain.from_iterable(x), "float32", 64 * len(x))
        return torch.from_numpy(flat.reshape(-1, 64)), torch.tensor(y)

    def with_msgspec(values: list[bytes]) -> Batch:
        parsed = [decoder.decode(value) for value in values]
        return tensors_of([row.x for row in parsed], [row.label for row in parsed])

    def with_orjson(values: list[bytes]) -> Batch:
        parsed = [orjson.loads(value) for value in values]
        return tensors_of([row["x"] for row in parsed], [row["label"] for row in parsed])

    return {"msgspec-torch": lambda: consume(with_msgspec), "orjson-torch": lambda: consume(with_orjson)}


def rate(batches: Callable[[], Iterable[Batch]]) -> float:
    start, samples = time.perf_counter(), 0
    for x, y in batches():
        samples += len(y)
        _ = x[0] if isinstance(x, tuple) else x.view(-1)[0].item()
    return samples / (time.perf_counter() - start)


def report(peers: Peers) -> None:
    torch.set_num_threads(1)  # small batches run faster without intra-op threads
    print(json.dumps({name: sorted([round(rate(p)) for _ in range(6)][1:])[::2] for name, p in peers.items()}))


if __name__ == "__main__":
    workload = {f.__name__: f for f in (tensors, images, photos, csv, parquet, kafka, kafka_json)}[sys.argv[1].replace("-", "_")]
    report(workload(sys.argv[2]))
