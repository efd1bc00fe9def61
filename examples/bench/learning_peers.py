"""Measures the peers of `millrace bench training` and `clicks`. Usage: learning_peers.py training | clicks DATA_DIR BROKER VW_PYTHON

Vowpal Wabbit needs an environment of its own, since it would hold PyTorch back. VW_PYTHON is that environment's interpreter.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import peers
import polars as pl
import torch
from everyday_peers import IDS, NUMBERS, WINDOW
from sklearn import metrics
from torch import nn
from torch.nn import functional

BUCKETS, WIDTH = 1 << 20, 9
VW_SETTINGS = "--quiet -b 22 -q ui --loss_function logistic --link logistic --ftrl --ftrl_alpha 0.2 --ftrl_beta 1"


def training() -> peers.Peers:
    inputs, labels = torch.randn(200_000, 64), torch.randint(10, (200_000,))
    network = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10))
    adam = torch.optim.Adam(network.parameters(), fused=True)

    def epoch() -> Iterator[peers.Batch]:
        for rows in torch.randperm(len(labels)).split(256):
            batch = inputs.index_select(0, rows), labels.index_select(0, rows)
            functional.cross_entropy(network(batch[0]), batch[1]).backward()
            adam.step()
            adam.zero_grad()
            yield batch

    return {"torch": epoch}


def figures(clicked: np.ndarray, chances: np.ndarray, seconds: float) -> dict[str, float]:
    return {"rate": round(len(clicked) / seconds), "auc": metrics.roc_auc_score(clicked, chances), "logLoss": metrics.log_loss(clicked, chances)}


def deep_fm(data: Path, broker: str) -> dict[str, float]:
    """Hashed, sparse embeddings under Adagrad, in batches of 256. Each batch is scored before it is learned."""
    windows = peers.windows_of(broker, (data / "events.jsonl").read_bytes().splitlines(), WINDOW)
    table = nn.Embedding.from_pretrained(0.01 * torch.randn(BUCKETS, WIDTH), freeze=False, sparse=True)
    deep = nn.Sequential(nn.Linear(len(IDS) * WIDTH + len(NUMBERS), 64), nn.ReLU(), nn.Linear(64, 1))
    optimizers = [torch.optim.Adagrad(table.parameters(), lr=0.05), torch.optim.Adam(deep.parameters(), fused=True)]
    seen, start = [], time.perf_counter()
    for values in windows():
        window = pl.read_ndjson(b"\n".join(values))
        parts = (pl.col(IDS).hash() % BUCKETS).cast(pl.Int64), (pl.col(NUMBERS) / 25 - 1).cast(pl.Float32), pl.col("clicked").cast(pl.Float32)
        columns = [torch.tensor(window.select(part).to_numpy(order="c")) for part in parts]
        for chosen in torch.randperm(len(window)).split(256):
            ids, numbers, clicked = (column.index_select(0, chosen) for column in columns)
            rows = table(ids)
            biases, factors = rows.tensor_split([1], dim=2)
            pairs = factors.sum(1).square() - factors.square().sum(1)
            log_odds = biases.sum(1) + pairs.sum(1, keepdim=True) / 2 + deep(torch.hstack([numbers, rows.flatten(1)]))
            functional.binary_cross_entropy_with_logits(log_odds, clicked).backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
            seen.append((clicked, log_odds.detach()))
    seconds = time.perf_counter() - start
    clicked, log_odds = (torch.cat(each).flatten() for each in zip(*seen))
    return figures(clicked.numpy(), log_odds.sigmoid().numpy(), seconds)


def wabbit(data: Path, python: str) -> dict[str, float]:
    """It reads its own format from a file, and the timed pass writes no predictions."""
    events = pl.read_parquet(data / "events.parquet")
    numbers = [pl.format(name + ":{}", pl.col(name).log1p().round(3)) for name in NUMBERS]
    words = [2 * pl.col("clicked") - 1, pl.lit("|u"), "user", pl.lit("|i"), "item", pl.lit("|c"), "category", "device", pl.lit("|n"), *numbers]
    timed = "import sys, time, vowpalwabbit; start = time.perf_counter(); vowpalwabbit.Workspace(sys.argv[1]).finish(); print(time.perf_counter() - start)"
    with tempfile.TemporaryDirectory() as folder:
        events.select(pl.concat_str(words, separator=" ")).write_csv(f"{folder}/rows", include_header=False, quote_style="never")
        _, seconds = (subprocess.check_output([python, "-Wignore", "-c", timed, f"{VW_SETTINGS} -d rows {more}"], cwd=folder) for more in ("-p chances", ""))
        return figures(events["clicked"].to_numpy(), np.loadtxt(f"{folder}/chances"), float(seconds))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.sparse.check_sparse_tensor_invariants.disable()
    if sys.argv[1] == "training":
        peers.report(training())
    else:
        folder = Path(sys.argv[2])
        print(json.dumps({"confluent-polars-torch": deep_fm(folder, sys.argv[3]), "vowpal-wabbit": wabbit(folder, sys.argv[4])}))
