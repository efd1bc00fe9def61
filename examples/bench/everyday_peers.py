"""Measures the Python peers on ids, text and lists. Usage: everyday_peers.py WORKLOAD DATA_DIR [BROKER]

It prints what peers.py does.
"""

import bz2
import io
import itertools
import lzma
import operator
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import fastavro
import numpy as np
import peers
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from google.protobuf import descriptor_pb2, message_factory
from peers import Batch, Peers

WINDOW = 16_384
IDS = ["user", "item", "category", "device"]
NUMBERS = ["price", "dwell", "position"]
USED = [*IDS, *NUMBERS, "clicked"]
AVRO_TYPES = {pl.String: "string", pl.Float64: "double", pl.Int64: "long", pl.Boolean: "boolean",
              pl.Datetime: {"type": "long", "logicalType": "timestamp-millis"}}


def in_batches(*arrays: np.ndarray, size: int = 256) -> Iterator[Batch]:
    """Shuffles a window and makes a tensor of each array. The first and the last are passed on."""
    whole = [torch.from_numpy(np.require(array, requirements="W")) for array in arrays]
    for rows in torch.randperm(len(arrays[0])).split(size):
        batch = [tensor.index_select(0, rows) for tensor in whole]
        yield batch[0], batch[-1]


def encode(windows: Iterable[pl.DataFrame]) -> Iterator[Batch]:
    """The ids hashed into 2^20 buckets, the numbers scaled, and the label."""
    codes, scaled = (pl.col(IDS).hash() % (1 << 20)).cast(pl.Int64), ((pl.col(NUMBERS) - 25) / 25).cast(pl.Float32)
    for window in windows:
        numbers = window.select(scaled.fill_null(0) if window["price"].has_nulls() else scaled)
        yield from in_batches(numbers.to_numpy(order="c"), window.select(codes).to_numpy(order="c"), window["clicked"].to_numpy())


def events(file: Path) -> Peers:
    def whole(read: Callable[[], pl.DataFrame]) -> Callable[[], Iterator[Batch]]:
        return lambda: encode(read().select(USED).iter_slices(WINDOW))

    def mapped() -> Iterator[pl.DataFrame]:
        reader = pa.ipc.open_file(pa.memory_map(str(file)))
        for i in range(reader.num_record_batches):
            yield from pl.from_arrow(reader.get_batch(i).select(USED)).iter_slices(WINDOW)

    unpack = {".bz2": bz2.decompress, ".xz": lzma.decompress}.get(file.suffix)
    if unpack:
        return {"polars-torch": whole(lambda: pl.read_csv(unpack(file.read_bytes()), columns=USED))}
    if file.suffix in (".avro", ".json"):
        return {"polars-torch": whole(lambda: pl.read_avro(file, columns=USED) if file.suffix == ".avro" else pl.read_json(file))}
    scan = {".csv": pl.scan_csv, ".zst": pl.scan_csv, ".jsonl": pl.scan_ndjson, ".parquet": pl.scan_parquet}.get(file.suffix, pl.scan_ipc)
    others = {"pyarrow-polars-torch": lambda: encode(mapped())} if scan is pl.scan_ipc else {}
    return {"polars-torch": lambda: encode(scan(file).select(USED).collect_batches(chunk_size=WINDOW))} | others


def json_topic(data: Path, broker: str) -> Peers:
    windows = peers.windows_of(broker, (data / "events.jsonl").read_bytes().splitlines(), WINDOW)
    return {"confluent-polars-torch": lambda: encode(pl.read_ndjson(b"\n".join(values)) for values in windows())}


def avro_schema(table: pl.DataFrame) -> dict:
    types = {column.name: AVRO_TYPES[column.dtype.base_type()] for column in table}
    fields = [{"name": name, "type": ["null", own] if table[name].has_nulls() else own} for name, own in types.items()]
    return fastavro.parse_schema({"type": "record", "name": "Event", "fields": fields})


def avro_topic(data: Path, broker: str) -> Peers:
    stored = pl.read_parquet(data / "events.parquet", columns=["at", *USED])
    schema = avro_schema(stored)

    def packed(event: dict) -> bytes:
        out = io.BytesIO()
        fastavro.schemaless_writer(out, schema, event)
        return out.getvalue()

    def table(values: list[bytes]) -> pl.DataFrame:
        return pl.DataFrame([fastavro.schemaless_reader(io.BytesIO(value), schema) for value in values])

    windows = peers.windows_of(broker, list(map(packed, stored.iter_rows(named=True))), WINDOW)
    return {"confluent-fastavro-torch": lambda: encode(map(table, windows()))}


def protobuf_topic(data: Path, broker: str) -> Peers:
    stored = pl.read_parquet(data / "events.parquet", columns=["at", *USED]).cast({"at": pl.Int64})
    field, file = descriptor_pb2.FieldDescriptorProto, descriptor_pb2.FileDescriptorProto(name="event.proto")
    fields = file.message_type.add(name="Event").field
    for number, column in enumerate(stored, 1):
        kind = {pl.String: field.TYPE_STRING, pl.Float64: field.TYPE_DOUBLE, pl.Int64: field.TYPE_INT64}[column.dtype.base_type()]
        fields.add(name=column.name, number=number, type=kind, label=field.LABEL_OPTIONAL)
    event = message_factory.GetMessages([file])["Event"]

    def table(values: list[bytes]) -> pl.DataFrame:
        messages = list(map(event.FromString, values))
        return pl.DataFrame({name: list(map(operator.attrgetter(name), messages)) for name in USED})

    windows = peers.windows_of(broker, [event(**row).SerializeToString() for row in stored.iter_rows(named=True)], WINDOW)
    return {"confluent-protobuf-torch": lambda: encode(map(table, windows()))}


def lines(data: Path) -> Peers:
    """Lists of strings, as a tokenizer takes them."""

    def plain() -> Iterator[Batch]:
        with open(data / "lines.txt") as text:
            while window := list(itertools.islice(text, WINDOW)):
                random.shuffle(window)
                yield from ((batch, batch) for batch in itertools.batched(window, 256))

    def with_polars() -> Iterator[Batch]:
        for window in pl.scan_lines(data / "lines.txt").collect_batches(chunk_size=WINDOW):
            texts = window.to_series().shuffle().to_list()
            yield from ((batch, batch) for batch in itertools.batched(texts, 256))

    return {"python": plain, "polars": with_polars}


def npy(data: Path) -> Peers:
    def mapped() -> Iterator[Batch]:
        array = np.load(data / "vectors.npy", mmap_mode="c")
        for first in range(0, len(array), WINDOW):
            yield from in_batches(array[first:first + WINDOW])

    return {"numpy-torch": mapped}


def tokens(data: Path) -> Peers:
    def padded() -> Iterator[Batch]:
        for window in pq.ParquetFile(data / "tokens.parquet").iter_batches(WINDOW):
            labels = torch.tensor(window["label"].to_numpy())
            for rows in torch.randperm(window.num_rows).split(32):
                picked = window["tokens"].take(rows.numpy())
                lengths = np.diff(picked.offsets)
                present = lengths[:, None] > np.arange(lengths.max())
                values = np.zeros(present.shape, np.int32)
                values[present] = picked.values.to_numpy()
                yield torch.from_numpy(values), labels.index_select(0, rows)

    return {"pyarrow-torch": padded}


def pack(data: Path) -> Peers:
    """Rows of 2,048 tokens with their segments and positions, in batches of 8. What is left of a window goes on to the next."""
    length = 2048
    columns = np.arange(length, dtype=np.int32)

    def rows_of(values: np.ndarray, starts: np.ndarray) -> Iterator[Batch]:
        rows = len(values) // length
        firsts = np.union1d(starts[starts < rows * length], np.arange(rows) * length)
        counts = np.diff(firsts, append=rows * length)
        numbers = np.arange(len(firsts)) - np.searchsorted(firsts, firsts // length * length) + 1
        segments = np.repeat(numbers.astype(np.int32), counts).reshape(rows, length)
        positions = np.repeat((firsts % length).astype(np.int32), counts).reshape(rows, length)
        yield from in_batches(values[:rows * length].reshape(rows, length), segments, np.subtract(columns, positions, out=positions), size=8)

    def packed(lists: Iterable[pa.ListArray]) -> Iterator[Batch]:
        rest, rest_starts = np.zeros(0, np.int32), np.zeros(0, np.int64)
        for window in lists:
            offsets = window.offsets.to_numpy()
            starts = np.concatenate([rest_starts, offsets[:-1] - offsets[0] + len(rest)])
            values = np.concatenate([rest, window.flatten().to_numpy()])
            yield from rows_of(values, starts)
            used = len(values) // length * length
            rest, rest_starts = values[used:], starts[starts >= used] - used
        yield from rows_of(np.pad(rest, (0, -len(rest) % length)), rest_starts)

    file = data / "tokens.parquet"
    return {
        "pyarrow-numpy-torch": lambda: packed(window["tokens"] for window in pq.ParquetFile(file).iter_batches(2048, columns=["tokens"])),
        "polars-numpy-torch": lambda: packed(
            frame["tokens"].rechunk().to_arrow() for frame in pl.scan_parquet(file).select("tokens").collect_batches(chunk_size=2048)),
    }


def windows(data: Path) -> Peers:
    """Each sensor's windows of 48 readings of three numbers, with the next 12, and none across a gap. It holds the whole file.

    They are shuffled as a whole: sorted by sensor, a shuffle window would hold only a few sensors.
    """
    length, horizon = 48, 12

    def slide(keys: np.ndarray, table: pl.DataFrame) -> Iterator[Batch]:
        order = np.argsort(keys.astype(np.uint16), kind="stable")
        times = table["time"].to_physical().to_numpy()[order]
        values = np.take(table.select("temperature", "pressure", "humidity").to_numpy(order="c"), order, axis=0)
        runs = np.cumsum(np.concatenate([[False], (np.diff(keys[order]) != 0) | (np.diff(times) > 10_000)]))
        starts = np.flatnonzero(runs[:1 - length - horizon] == runs[length + horizon - 1:])
        inputs = torch.from_numpy(values).flatten().unfold(0, 3 * length, 3)
        labels = torch.from_numpy(values[length:]).flatten().unfold(0, 3 * horizon, 3)
        for rows in torch.from_numpy(starts)[torch.randperm(len(starts))].split(256):
            yield inputs.index_select(0, rows), labels.index_select(0, rows)

    def with_pyarrow() -> Iterator[Batch]:
        table = pq.read_table(data / "readings.parquet", read_dictionary=["sensor"]).unify_dictionaries()
        yield from slide(table["sensor"].combine_chunks().indices.to_numpy(), pl.from_arrow(table.drop_columns("sensor")))

    def with_polars() -> Iterator[Batch]:
        table = pl.read_parquet(data / "readings.parquet")
        yield from slide(table["sensor"].cast(pl.Categorical).to_physical().to_numpy(), table)

    return {"pyarrow-numpy-torch": with_pyarrow, "polars-numpy-torch": with_polars}


def vectors(data: Path) -> Peers:
    def with_pyarrow() -> Iterator[Batch]:
        for window in pq.ParquetFile(data / "vectors.parquet").iter_batches(WINDOW):
            yield from in_batches(window["vector"].flatten().to_numpy().reshape(window.num_rows, -1), window["label"].to_numpy())

    def with_polars() -> Iterator[Batch]:
        for window in pl.scan_parquet(data / "vectors.parquet").collect_batches(chunk_size=10_000):
            yield from in_batches(window["vector"].to_numpy(), window["label"].to_numpy())

    return {"pyarrow-torch": with_pyarrow, "polars-torch": with_polars}


def wide(data: Path) -> Peers:
    return {
        "pyarrow-torch": lambda: peers.shuffled(pq.ParquetFile(data / "wide.parquet").iter_batches(WINDOW)),
        "polars-torch": lambda: peers.from_polars(pl.scan_parquet(data / "wide.parquet")),
    }


if __name__ == "__main__":
    workload, folder = sys.argv[1], Path(sys.argv[2])
    others = {"events-kafka-json": json_topic, "events-kafka-avro": avro_topic, "events-kafka-protobuf": protobuf_topic,
              "pack": pack, "pack-whole": pack, "windows": windows, "lines": lines, "npy": npy, "tokens": tokens, "vectors": vectors, "wide": wide}
    peers.report(others[workload](folder, *sys.argv[3:]) if workload in others else events(folder / workload.replace("-", ".")))
