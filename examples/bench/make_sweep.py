"""Writes the sweep's inputs: orders in each format, at each size. Usage: make_sweep.py DIR"""

import io
import sys
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import skimage
from PIL import Image

SIZES = [10_000_000, 1000]
MOST_IN_SHARDS = 200_000


def write(out: Path, size: int, rng: np.random.Generator) -> None:
    shops = pl.Series([f"{town} {number}" for number in range(400) for town in ["Köln", "Łódź", "Leeds", "大阪", "São Paulo"]])
    score = rng.standard_normal(size, "float32")
    orders = pl.DataFrame({"shop": shops.gather((rng.zipf(1.3, size) - 1) % len(shops)), "amount": rng.lognormal(3, 1, size).round(2),
                           "count": rng.integers(1, 9, size, "int32"), "score": score, "sold": (score + rng.standard_normal(size) > 1).astype("int64")})
    out.mkdir(parents=True, exist_ok=True)
    writers = {"parquet": orders.write_parquet, "arrow": orders.write_ipc, "csv": orders.write_csv, "jsonl": orders.write_ndjson,
               "json": orders.write_json, "avro": lambda file: orders.rechunk().write_avro(file, name="Order")}
    for ending, writer in writers.items():
        writer(out / f"orders.{ending}")

    offsets = np.concatenate([[0], rng.integers(1, 16, size).cumsum()]).astype("int32")
    items = pa.ListArray.from_arrays(offsets, rng.integers(1, 30_000, offsets[-1], "int32"))
    orders.select("score", "sold", items=pl.Series(items)).write_parquet(out / "baskets.parquet")

    for shard in range(2):
        with tarfile.open(out / f"{shard}.tar", "w", format=tarfile.USTAR_FORMAT) as tar:
            for row in range(min(size, MOST_IN_SHARDS) // 2):
                for ending, content in [("bin", rng.bytes(400)), ("cls", b"1")]:
                    entry = tarfile.TarInfo(f"{shard}-{row}.{ending}")
                    entry.size = len(content)
                    tar.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for rows in SIZES:
        write(folder / str(rows), rows, np.random.default_rng(rows))
    Image.open(Path(skimage.data_dir) / "rocket.jpg").save(folder / "photo.jpg", quality=90)
    (folder / "done").touch()
