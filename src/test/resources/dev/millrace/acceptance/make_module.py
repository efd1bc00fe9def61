"""Writes module.pt, a TorchScript model with buffers and dropout, for the tests of fine-tuning."""
import io
from pathlib import Path
from zipfile import ZipFile

import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.25), nn.Linear(8, 2))
whole = io.BytesIO()
torch.jit.save(torch.jit.script(model), whole)

# The debug entries hold local paths, and are not needed.
with ZipFile(whole) as source, ZipFile(Path(__file__).with_name("module.pt"), "w") as target:
    for name in source.namelist():
        if not name.endswith(".debug_pkl"):
            target.writestr(name, source.read(name))
