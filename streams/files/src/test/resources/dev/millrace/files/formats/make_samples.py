"""Writes the samples of Arrow, Avro and NumPy, with pyarrow, Polars, pandas, fastavro (with cramjam and zstandard) and NumPy."""
import datetime as dt
import os
import uuid
from decimal import Decimal

import fastavro
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq

os.chdir(os.path.dirname(os.path.abspath(__file__)))
ROWS = range(21)


def column(kind, value):
    return pa.array([None if i % 5 == 3 else value(i) for i in ROWS], kind)


point = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])
table = pa.table({
    "id": pa.array(ROWS, pa.int64()),
    **{str(kind): column(kind, lambda i: 6 * i) for kind in [pa.int8(), pa.uint8(), pa.int16(), pa.int32(), pa.uint64()]},
    "uint16": column(pa.uint16(), lambda i: 65535 - i),
    "uint32": column(pa.uint32(), lambda i: 2**32 - 1 - i),
    "half": column(pa.float16(), lambda i: np.float16(i / 4)),
    "float": column(pa.float32(), lambda i: i / 8),
    "flag": column(pa.bool_(), lambda i: i % 3 == 0),
    "text": column(pa.string(), lambda i: "gr\u00f6\u00dfe " * (i % 4)),
    "large": column(pa.large_string(), str),
    "bytes": column(pa.binary(), lambda i: bytes([255, i])),
    "day": column(pa.date32(), lambda i: dt.date(1969, 12, 11 + i)),
    "at": column(pa.timestamp("us", "Europe/Berlin"), lambda i: 1710410400000001 * (i % 2)),
    "local": column(pa.timestamp("ms"), lambda i: -i),
    "time": column(pa.time64("us"), lambda i: dt.time(i, 2, 3, 400)),
    "span": column(pa.duration("ms"), lambda i: i),
    "price": column(pa.decimal128(9, 2), lambda i: Decimal(i - 9) / 100),
    "precise": column(pa.decimal128(30, 20), lambda i: Decimal(i) / 8),
    "kind": column(pa.string(), lambda i: "abc"[i % 3]).dictionary_encode(),
    "tokens": column(pa.list_(pa.int32()), lambda i: [None if j == 2 else j for j in range(i % 4)]),
    "points": column(pa.large_list(point), lambda i: [{"x": i / 2, "tags": ["t"] * (i % 3)}, None]),
    "point": column(point, lambda i: {"x": None if i % 2 else 1.5, "tags": ["a long tag of many bytes"]}),
    "counts": column(pa.map_(pa.string(), pa.int64()), lambda i: [(f"k{j}", j) for j in range(i % 3)]),
    "nothing": pa.nulls(len(ROWS)),
})
pq.write_table(table, "table.parquet")
for compression in ["uncompressed", "lz4", "zstd"]:
    feather.write_feather(table, f"{compression}.feather", compression=compression, chunksize=8)
with pa.ipc.new_stream("stream.arrows", table.schema) as stream:
    stream.write_table(table, max_chunksize=8)
pl.from_arrow(table.select(["id", "text", "bytes", "kind", "tokens", "point"])).write_ipc("polars.arrow")

# LZ4 blocks that refer to the block before, dictionaries that grow and are replaced, and what stays in the place of a null.
feather.write_feather(pa.table({"n": np.arange(100_000) % 1000}), "linked.feather", compression="lz4")
words = [pa.record_batch({"word": pa.DictionaryArray.from_arrays(codes, list(known))}) for codes, known in [([1, 0], "ab"), ([2], "abc"), ([0], "z")]]
with pa.ipc.new_stream("dictionaries.arrows", words[0].schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as stream:
    for batch in words:
        stream.write_batch(batch)
feather.write_feather(pa.table({
    "pair": pa.array([[1, 2], None, [5, 6]], pa.list_(pa.float32(), 2)),
    "user": pa.StructArray.from_arrays([pa.array([7, 8, 9])], ["age"], mask=pa.array([False, True, False])),
    "hash": pa.array([1, 2, 2**64 - 1], pa.uint64()),
    "uuid": pa.array([uuid.UUID(int=i).bytes for i in range(3)], pa.uuid()),
    "either": pa.UnionArray.from_sparse(pa.array([0, 1, 0], pa.int8()), [pa.array([1, 2, 3]), pa.array(["a", "b", "c"])]),
    "last": [1, 2, 3],
}), "odd.feather", compression="uncompressed")

images = np.arange(12, dtype="float32").reshape(2, 2, 3)
frame = pa.Table.from_pandas(pd.DataFrame({"y": [0, 1]}, index=[58, 40]), preserve_index=True)
frame = frame.append_column("image", pa.FixedShapeTensorArray.from_numpy_ndarray(images))
frame = frame.append_column("turned", pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.float32(), [2, 3], permutation=[1, 0]), frame["image"].chunk(0).storage))
vector = pa.struct([("type", pa.int8()), ("size", pa.int32()), ("indices", pa.list_(pa.int32())), ("values", pa.list_(pa.float64()))])
frame = frame.append_column("vector", pa.array([{"type": 0, "size": 3, "indices": [1], "values": [4.0]}, {"type": 1, "values": [1.0, 2.0, 3.0]}], vector))
frame = frame.append_column("words", pa.array([{"type": 0, "size": 2**18, "indices": [i], "values": [1.0]} for i in [7, 9]], vector))
pq.write_table(frame, "meant.parquet")
feather.write_feather(frame, "meant.feather")


def avro(name, fields, records, **options):
    with open(name, "wb") as out:
        schema = {"type": "record", "name": "Event", "fields": [dict(zip(["name", "type"], field), **(field[2:] or [{}])[0]) for field in fields]}
        fastavro.writer(out, schema, records, sync_marker=b"0123456789abcdef", **options)


items = lambda kind: {"type": "array", "items": ["null", kind]}
point = {"type": "record", "name": "Point", "fields": [{"name": "x", "type": ["null", "double"]}, {"name": "tags", "type": items("string")}]}
decimal = lambda digits, scale: {"type": "bytes", "logicalType": "decimal", "precision": digits, "scale": scale}
fields = {
    "id": "long", "float": "float", "flag": "boolean", "text": "string", "bytes": "bytes",
    "day": {"type": "int", "logicalType": "date"}, "at": {"type": "long", "logicalType": "timestamp-micros"},
    "local": {"type": "long", "logicalType": "local-timestamp-millis"}, "price": decimal(9, 2), "precise": decimal(30, 20),
    "kind": {"type": "enum", "name": "Kind", "symbols": list("abc")}, "point": point, "points": items("Point"),
    "counts": {"type": "map", "values": "long"},
}
for codec in ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"]:
    records = table.select(list(fields)).to_pylist(maps_as_pydicts="strict")
    avro(f"{codec}.avro", [(name, ["null", kind]) for name, kind in fields.items()], records, codec=codec, sync_interval=400)
os.makedirs("evolved", exist_ok=True)
avro("evolved/1.avro", [("qty", "int"), ("opens", {"type": "int", "logicalType": "time-millis"})], [{"qty": 3, "opens": 1000}])
avro("evolved/2.avro", [("opens", {"type": "long", "logicalType": "time-micros"}), ("quantity", "long", {"aliases": ["qty"]}), ("tax", "double", {"default": 0.2})],
     [{"opens": 1_000_000, "quantity": 4, "tax": 0.1}])

cube = np.arange(21 * 6).reshape(21, 2, 3)
for name, array in {"float32": cube.astype("<f4"), "fortran": np.asfortranarray(cube.astype("<f8")), "big-endian": cube.astype(">u2"), "half": cube.astype("<f2")}.items():
    np.save(name, array)
kinds = np.dtype([("flag", "?"), ("name", "<U5"), ("day", "<M8[D]"), ("pair", "<i4", (2,))], align=True)
np.save("records", np.array([(True, "Zo\u00eb", "2024-03-14", (1, 2)), (False, "", "NaT", (3, 4))], kinds))
np.save("objects", np.array([{}, 1], object))
