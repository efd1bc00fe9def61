"""Writes the files beside it with pyarrow and pandas. The tests read the committed files, so they need no Python."""

import datetime as dt
import decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

here = Path(__file__).parent
NANOS = [1614834367000000891, None, -1]

flat = pa.table({
    "id": pa.array([9007199254740995, None, 7]),
    "score": pa.array([0.1, None, float("inf")]),
    "flag": pa.array([True, None, False]),
    "name": pa.array([' Zoë, "the"\nsecond', None, "007"]),
    "colour": pa.array(["red", None, "NA"]).dictionary_encode(),
    "day": pa.array([dt.date(2024, 3, 4), None, dt.date(1969, 12, 31)]),
    "local": pa.array([1500, None, -1], pa.timestamp("ms")),
    "zoned": pa.array(NANOS, pa.timestamp("ns", "UTC")),
})
pyarrow.parquet.write_table(flat, here / "pyarrow.parquet", row_group_size=2)
pyarrow.csv.write_csv(flat, here / "pyarrow.csv")

frame = flat.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get)
frame.to_parquet(here / "pandas.parquet")
frame.to_csv(here / "pandas.csv", index=False)

point = pa.struct([("x y", pa.float32()), ("it's", pa.list_(pa.timestamp("ns"))), ('q"', pa.binary())])
pyarrow.parquet.write_table(pa.table({
    "lists": pa.array([[1], [2, None, 4], []]),
    "deep": pa.array([[[1], [2, 3]], None, [[], None]], pa.list_(pa.list_(pa.int32()))),
    "point": pa.array([{"x y": 0.1, "it's": NANOS, 'q"': b"\0a\0"}, None, {}], point),
    "points": pa.array([[{"a": 1}, None], [], None]),
    "counts": pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.int64())),
    "bytes": pa.array([b"\0\xff\0", None, b""]),
}), here / "nested.parquet")

pyarrow.parquet.write_table(pa.table({
    "i8": pa.array([-128, None], pa.int8()),
    "u8": pa.array([255, None], pa.uint8()),
    "i16": pa.array([-32768, None], pa.int16()),
    "u16": pa.array([65535, None], pa.uint16()),
    "u32": pa.array([2**32 - 1, None], pa.uint32()),
    "u64": pa.array([2**63 - 1, None], pa.uint64()),
    "f32": pa.array([0.1, None], pa.float32()),
    "price": pa.array([decimal.Decimal("19.99"), None], pa.decimal128(9, 2)),
    "long": pa.array([decimal.Decimal("12345678901234567890.123"), None], pa.decimal128(30, 3)),
    "micros": pa.array([1614834367000001, None], pa.timestamp("us", "Europe/Oslo")),
    "nothing": pa.nulls(2),
}), here / "numbers.parquet")

pyarrow.parquet.write_table(
    pa.table({"at": pa.array(NANOS, pa.timestamp("ns"))}), here / "int96.parquet", use_deprecated_int96_timestamps=True)

pyarrow.parquet.write_table(pa.table({
    "huge": pa.array([decimal.Decimal("1" * 45)], pa.decimal256(50, 0)),
    "blob": pa.array(["Zoë".encode()]),
    "count": pa.array([decimal.Decimal(7)], pa.decimal128(25, 0)),
}), here / "declared.parquet")

pyarrow.parquet.write_table(pa.table({
    "Name": [1], "name": [2], "name_1": [3], "pair": [{"X": 4, "x": 5}]}), here / "cases.parquet")

(here / "durations").mkdir(exist_ok=True)
for unit in ("s", "ms"):
    second = pa.array([dt.timedelta(seconds=1)], pa.duration(unit))
    pyarrow.parquet.write_table(pa.table({"id": [1], "wait": second}), here / "durations" / f"{unit}.parquet")
