"""Fetches or exports a real network, with 24 samples: python -m conversion.real_networks FOLDER.

The folder's name says which. This runs in the environment that has PyTorch.
"""

from __future__ import annotations

import functools
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Callable

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download

from conversion.network import STORE, Network, Sample, magika_features
from conversion.texts import BATCHES

HUB = STORE / "hub"
# The environment that PyTorch is installed in has real files of each of these kinds.
SUFFIXES = (
    "json py so html h txt cmake gz png a pem md yaml tcl pc csv xml exe js css whl gif rst cpp"
)


def tokenize(repository: str) -> list[Sample]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository, cache_dir=HUB)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    batches = [tokenizer(texts, padding=True, return_tensors="np") for texts in BATCHES]
    return [{name: batch[name] for name in ("input_ids", "attention_mask")} for batch in batches]


class Logits(torch.nn.Module):
    """A language model with tensors in, logits out and no cache."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, inputs: list[torch.Tensor]) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs)), use_cache=False).logits


def export(model: torch.nn.Module, sample: Sample, file: Path) -> None:
    lengths = ["answer" if name.startswith("decoder") else "tokens" for name in sample]
    torch.onnx.export(
        Logits(model, list(sample)).eval(),
        ([torch.from_numpy(array) for array in sample.values()],),
        file,
        input_names=list(sample),
        output_names=["logits"],
        dynamic_shapes=([{0: "batch", 1: length} for length in lengths],),
        external_data=False,
        verbose=False,
    )


def minilm(file: Path) -> list[Sample]:
    repository = "Xenova/all-MiniLM-L6-v2"
    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx", cache_dir=HUB), file)
    return [
        {**sample, "token_type_ids": np.zeros_like(sample["input_ids"])}
        for sample in tokenize(repository)
    ]


def causal_model(repository: str, file: Path) -> list[Sample]:
    samples = tokenize(repository)
    model = transformers.AutoModelForCausalLM.from_pretrained(repository, cache_dir=HUB)
    export(model, samples[0], file)
    return samples


def flan_t5(file: Path) -> list[Sample]:
    repository = "google/flan-t5-small"
    samples = tokenize(repository)
    # PyTorch 2.13 cannot export T5 with its default attention.
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        repository, cache_dir=HUB, attn_implementation="eager"
    )
    for sample in samples:
        # The answer so far is the start token and the question's first words.
        words = sample["input_ids"][:, :7]
        start = np.full_like(words[:, :1], model.config.decoder_start_token_id)
        sample["decoder_input_ids"] = np.concatenate([start, words], axis=1)
    export(model, samples[0], file)
    return samples


def magika(file: Path) -> list[Sample]:
    package = importlib.util.find_spec("magika")
    assert package and package.origin
    shutil.copyfile(Path(package.origin).parent / "models/standard_v3_3/model.onnx", file)
    first: dict[str, Path] = {}
    for path in sorted(Path(sys.prefix).rglob("*.*")):
        if path.suffix not in first and path.is_file() and path.stat().st_size > 500:
            first[path.suffix] = path
    return [magika_features(first[f".{suffix}"].read_bytes()) for suffix in SUFFIXES.split()]


RECIPES: dict[str, Callable[[Path], list[Sample]]] = {
    "magika": magika,
    "minilm": minilm,
    "distilgpt2": functools.partial(causal_model, "distilbert/distilgpt2"),
    "flan-t5-small": flan_t5,
}


def fetch(folder: Path) -> None:
    """The folder appears only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        network = Network(Path(scratch, folder.name))
        network.folder.mkdir()
        network.write_samples(RECIPES[folder.name](network.file))
        network.folder.rename(folder)


if __name__ == "__main__":
    fetch(Path(sys.argv[1]))
