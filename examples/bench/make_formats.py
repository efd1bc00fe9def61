"""Writes the inputs of make_everyday.py again in the other formats. Usage: make_formats.py DIR"""

import bz2
import lzma
import sys
from pathlib import Path

import fastavro
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from everyday_peers import avro_schema

OUT = Path(sys.argv[1])
RANDOM = np.random.default_rng(12)

table = pq.read_table(OUT / "events.parquet")
for name, compression in [("events.arrow", None), ("events.feather", "lz4")]:
    with pa.ipc.new_file(OUT / name, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
        out.write_table(table, max_chunksize=65_536)

events = pl.from_arrow(table)
events.write_json(OUT / "events.json")
flat = events.select(pl.exclude("place"))
with open(OUT / "events.avro", "wb") as out:
    fastavro.writer(out, avro_schema(flat), flat.iter_rows(named=True), codec="deflate")

text = (OUT / "events.csv").read_bytes()
for ending, packed in [("zst", pa.compress(text, "zstd", asbytes=True)), ("bz2", bz2.compress(text)), ("xz", lzma.compress(text))]:
    (OUT / f"events.csv.{ending}").write_bytes(packed)

vectors = pq.read_table(OUT / "vectors.parquet")["vector"].combine_chunks()
np.save(OUT / "vectors.npy", vectors.flatten().to_numpy().reshape(len(vectors), -1))

words = np.array(events["item"].head(20_000))
with open(OUT / "lines.txt", "w") as out:
    out.writelines(" ".join(words[RANDOM.integers(0, len(words), count)]) + "\n" for count in RANDOM.integers(1, 25, 1_000_000))
(OUT / "formats-done").touch()
