"""Measures the Python peers on ids, text and lists. Usage: everyday_peers.py WORKLOAD DATA_DIR [BROKER]

It prints what peers.py does.
"""

import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import fastavro
import numpy as np
import peers
import polars as pl
import pyarrow.parquet as pq
import torch
from peers import Batch, Peers

WINDOW = 16_384
IDS = ["user", "item", "category", "device"]
NUMBERS = ["price", "dwell", "position"]
USED = [*IDS, *NUMBERS, "clicked"]
AVRO_TYPES = {pl.String: "string", pl.Float64: "double", pl.Int64: "long", pl.Datetime: {"type": "long", "logicalType": "timestamp-millis"}}


def in_batches(*arrays: np.ndarray) -> Iterator[Batch]:
    """Shuffles a window and makes a tensor of each array. The first and the last are passed on."""
    whole = [torch.from_numpy(np.require(array, requirements="W")) for array in arrays]
    for rows in torch.randperm(len(arrays[0])).split(256):
        batch = [tensor.index_select(0, rows) for tensor in whole]
        yield batch[0], batch[-1]


def encode(windows: Iterable[pl.DataFrame]) -> Iterator[Batch]:
    """The ids hashed into 2^20 buckets, the numbers scaled, and the label."""
    codes, scaled = (pl.col(IDS).hash() % (1 << 20)).cast(pl.Int64), ((pl.col(NUMBERS) - 25) / 25).cast(pl.Float32)
    for window in windows:
        numbers = window.select(scaled.fill_null(0) if window["price"].has_nulls() else scaled)
        yield from in_batches(numbers.to_numpy(order="c"), window.select(codes).to_numpy(order="c"), window["clicked"].to_numpy())


def events(file: Path) -> Peers:
    scan = {".csv": pl.scan_csv, ".jsonl": pl.scan_ndjson, ".parquet": pl.scan_parquet}[file.suffix]
    return {"polars-torch": lambda: encode(scan(file).select(USED).collect_batches(chunk_size=WINDOW))}


def json_topic(data: Path, broker: str) -> Peers:
    windows = peers.windows_of(broker, (data / "events.jsonl").read_bytes().splitlines(), WINDOW)
    return {"confluent-polars-torch": lambda: encode(pl.read_ndjson(b"\n".join(values)) for values in windows())}


def avro_topic(data: Path, broker: str) -> Peers:
    stored = pl.read_parquet(data / "events.parquet", columns=["at", *USED])
    types = {column.name: AVRO_TYPES[column.dtype.base_type()] for column in stored}
    fields = [{"name": name, "type": ["null", own] if stored[name].has_nulls() else own} for name, own in types.items()]
    schema = fastavro.parse_schema({"type": "record", "name": "Event", "fields": fields})

    def packed(event: dict) -> bytes:
        out = io.BytesIO()
        fastavro.schemaless_writer(out, schema, event)
        return out.getvalue()

    def table(values: list[bytes]) -> pl.DataFrame:
        return pl.DataFrame([fastavro.schemaless_reader(io.BytesIO(value), schema) for value in values])

    windows = peers.windows_of(broker, list(map(packed, stored.iter_rows(named=True))), WINDOW)
    return {"confluent-fastavro-torch": lambda: encode(map(table, windows()))}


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
    others = {"events-kafka-json": json_topic, "events-kafka-avro": avro_topic, "tokens": tokens, "vectors": vectors, "wide": wide}
    peers.report(others[workload](folder, *sys.argv[3:]) if workload in others else events(folder / workload.replace("-", ".")))
