"""Writes ids, text and lists, the same on every run. Usage: make_everyday.py DIR [untidy]

The untidy inputs have another seed, further columns in another order, nulls, text beyond ASCII, a nested field, quotes around all
text in CSV, and Parquet with Zstandard, version 2 pages and checksums.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

EVENTS = 1_000_000
READINGS = 2_000_000
OUT, UNTIDY = Path(sys.argv[1]), sys.argv[2:] == ["untidy"]
RANDOM = np.random.default_rng(11 if UNTIDY else 10)


def popular(distinct: int, count: int) -> np.ndarray:
    """Ranks from 0, of which the first few come very often."""
    return np.floor(np.exp(RANDOM.uniform(0, np.log(distinct), count))).astype(np.int64) - 1


def write_parquet(table: pa.Table, name: str, rows_in_group: int) -> None:
    options = {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True} if UNTIDY else {}
    pq.write_table(table, OUT / name, row_group_size=rows_in_group, **options)


def with_labels(columns: dict, rows: int) -> pa.Table:
    labels = {"label": RANDOM.integers(0, 2, rows)}
    return pa.table(labels | columns if UNTIDY else columns | labels)


def clicks() -> pl.DataFrame:
    items = popular(50_000, EVENTS)
    items += (items % 4 == 3) * (np.arange(EVENTS) // 100_000) * 50_000  # Some give way to new ones.
    devices = ["téléphone", "台式机", 'tablet, 10"'] if UNTIDY else ["phone", "desktop", "tablet"]
    return pl.DataFrame({
        "at": pl.Series(1_760_000_000_000 + 41 * np.arange(EVENTS)).cast(pl.Datetime("ms", "UTC")),
        "user": np.char.mod("u%08x", RANDOM.integers(0, 1 << 32, 200_000))[popular(200_000, EVENTS)],
        "item": np.char.mod("größe-%d" if UNTIDY else "sku-%d", items),
        "category": np.char.mod("c%d", RANDOM.integers(0, 200, 500_000)[items]),
        "device": RANDOM.choice(devices, EVENTS),
        "price": RANDOM.lognormal(3, 1, EVENTS).round(2),
        "dwell": RANDOM.exponential(20, EVENTS).round(3),
        "position": RANDOM.integers(1, 50, EVENTS),
        "clicked": (RANDOM.random(EVENTS) < 0.05).astype(np.int64),
    })


def untidied(table: pl.DataFrame) -> pl.DataFrame:
    gaps = [pl.when(pl.Series(RANDOM.random(EVENTS) > 0.1)).then(pl.col(name)).alias(name) for name in ("user", "category", "price")]
    place = pl.struct(city=pl.Series(RANDOM.choice(["Zürich", "Kraków", "Lyon"], EVENTS)), zone=pl.Series(RANDOM.integers(0, 99, EVENTS)))
    table = table.with_columns(*gaps, place=place, member=pl.Series(RANDOM.random(EVENTS) < 0.5))
    return table.select("clicked", "price", "place", "item", "member", "position", "device", "user", "at", "dwell", "category")


def write_events() -> None:
    table = untidied(clicks()) if UNTIDY else clicks()
    if UNTIDY:
        write_parquet(table.to_arrow(), "events.parquet", 150_000)
    else:
        table.write_parquet(OUT / "events.parquet", row_group_size=100_000)
    table = table.with_columns(pl.col("at").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"))
    table.write_ndjson(OUT / "events.jsonl")
    (table.unnest("place") if UNTIDY else table).write_csv(OUT / "events.csv", quote_style="non_numeric" if UNTIDY else "necessary")


def write_lists() -> None:
    offsets = np.cumsum([0, *RANDOM.integers(16, 513, 100_000)], dtype=np.int32)
    tokens = pa.ListArray.from_arrays(offsets, popular(50_000, offsets[-1]).astype(np.int32))
    write_parquet(with_labels({"tokens": tokens}, 100_000), "tokens.parquet", 10_000)
    vectors = pa.FixedSizeListArray.from_arrays(RANDOM.standard_normal(50_000 * 768, np.float32), 768)
    write_parquet(with_labels({"vector": vectors}, 50_000), "vectors.parquet", 10_000)
    write_parquet(with_labels({f"f{i}": RANDOM.standard_normal(40_000, np.float32) for i in range(1000)}, 40_000), "wide.parquet", 10_000)


def write_readings() -> None:
    """Sensors report every second, and now and then fall silent for a minute. The untidy ones are many, and some report far more than others."""
    sensors = popular(50_000, READINGS) if UNTIDY else RANDOM.integers(0, 1000, READINGS)
    steps = pl.DataFrame({"sensor": sensors, "step": np.where(RANDOM.random(READINGS) < 0.001, 60_000, 1000)})
    table = steps.select(pl.format("sensor-{}", "sensor").alias("sensor"), pl.col("step").cum_sum().over("sensor").cast(pl.Datetime("ms")).alias("time"))
    values = {name: RANDOM.standard_normal(READINGS, np.float32) for name in ("temperature", "pressure", "humidity")}
    write_parquet(table.with_columns(**values).to_arrow(), "readings.parquet", 100_000)


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    write_events()
    write_lists()
    write_readings()
    (OUT / "done").touch()
