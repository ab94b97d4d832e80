"""Fits a low-rank adapter to a DeBERTa-v3 model. It runs in the PyTorch environment, so it imports nothing of ours.

    python adapt.py CHECKPOINT JOB.pickle ADAPTER.npz

The forward pass is the one in `models/_graph.py`, in bfloat16: relative positions are projected once, by the
checkpoint's own weights, where transformers would project them through the adapted ones on every step.
"""

import json
import math
import pickle
import random
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

HALF = torch.bfloat16
MAX_TOKENS = 512
BATCH_TOKENS = 1000
Item = Mapping[str, Any]


class Adapted(nn.Module):
    """A frozen linear layer with a low-rank correction."""

    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.weight, self.bias, self.rank = weight.to(HALF), bias.to(HALF), rank
        if rank:
            self.down = nn.Parameter(torch.randn(weight.shape[1], rank) / math.sqrt(weight.shape[1]))
            self.up = nn.Parameter(torch.zeros(rank, weight.shape[0]))

    def forward(self, values: Tensor) -> Tensor:
        result = functional.linear(values, self.weight, self.bias)
        return result.addmm_(values @ self.down.to(HALF), self.up.to(HALF)) if self.rank else result


class ByDistance(torch.autograd.Function):
    """[head, pair, i, j] holds vector i times the table's column for j - i, as a view: a gather is slow to undo."""

    @staticmethod
    def shifted(products: Tensor, heads: int, pairs: int, length: int) -> Tensor:
        strides = (pairs * 2 * length**2, 2 * length**2, 2 * length - 1, 1)
        return products.as_strided((heads, pairs, length, length), strides, length)

    @staticmethod
    def forward(context: Any, vectors: Tensor, table: Tensor) -> Tensor:
        heads, pairs, length, _ = vectors.shape
        context.near = table[:, :, MAX_TOKENS - length : MAX_TOKENS + length].contiguous()
        return ByDistance.shifted(vectors.flatten(1, 2) @ context.near, heads, pairs, length)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor, None]:
        heads, pairs, length, _ = slope.shape
        products = slope.new_zeros(heads, pairs * length, 2 * length)
        ByDistance.shifted(products, heads, pairs, length).copy_(slope)
        return (products @ context.near.mT).view(heads, pairs, length, -1), None


class Model:
    def __init__(self, checkpoint: Path, rank: int, frozen_layers: int, marks: int) -> None:
        """With marks it scores each token of the hypothesis; without, it classifies the pair."""
        self.config = json.loads((checkpoint / "config.json").read_text())
        stored = load_file(checkpoint / "model.safetensors")
        self.weights = {name.removeprefix("deberta."): tensor for name, tensor in stored.items()}
        self.width, self.heads = self.config["hidden_size"], self.config["num_attention_heads"]
        self.layers: dict[str, Adapted] = {}
        self.tables: dict[str, list[Tensor]] = {}
        for layer in range(self.config["num_hidden_layers"]):
            self._adapt(f"encoder.layer.{layer}", rank * (layer >= frozen_layers))
        self.extras: dict[str, Tensor] = {}
        if marks:
            self.extras["marks"] = nn.Parameter(torch.zeros(marks, self.width))
            self.extras["tags"] = nn.Parameter(torch.zeros(self.width, 2))
            self.extras["tags_bias"] = nn.Parameter(torch.tensor([-2.0, -2.5]))
        else:
            self.layers |= {name: Adapted(*self._dense(name), rank) for name in ("pooler.dense", "classifier")}

    def parameters(self) -> dict[str, Tensor]:
        layers = self.layers.items()
        return {
            f"{name}.{part}": value for name, layer in layers for part, value in layer.named_parameters()
        } | self.extras

    def _dense(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"].float(), self.weights[f"{name}.bias"].float()

    def _norm(self, values: Tensor, name: str) -> Tensor:
        parts = (part.to(values.dtype) for part in self._dense(name))
        return functional.layer_norm(values, (self.width,), *parts, self.config["layer_norm_eps"])

    def _adapt(self, prefix: str, rank: int) -> None:
        query, key, value = (self._dense(f"{prefix}.attention.self.{name}_proj") for name in ("query", "key", "value"))
        query = tuple(part / math.sqrt(self.width // self.heads * 3) for part in query)
        self.layers[f"{prefix}.attention.self"] = Adapted(
            *map(torch.cat, zip(query, key, value, strict=True)), 2 * rank
        )
        for name in ("attention.output", "intermediate", "output"):
            self.layers[f"{prefix}.{name}.dense"] = Adapted(*self._dense(f"{prefix}.{name}.dense"), rank)
        buckets, distance = self.config["position_buckets"], torch.arange(-MAX_TOKENS, MAX_TOKENS + 1)
        near = buckets // 2
        spread = torch.log(distance.abs().clamp(min=near) / near) / math.log((MAX_TOKENS - 1) / near)
        bucket = torch.where(
            distance.abs() <= near, distance, distance.sign() * (torch.ceil(spread * (near - 1)) + near)
        )
        positions = self._norm(self.weights["encoder.rel_embeddings.weight"].float(), "encoder.LayerNorm")
        positions = positions[(bucket.long() + buckets).clamp(0, 2 * buckets - 1)]
        tables = functional.linear(positions, *key).flip(0), functional.linear(positions, *query)
        self.tables[prefix] = [table.view(len(table), self.heads, -1).permute(1, 2, 0).to(HALF) for table in tables]

    def states(self, ids: Tensor, marks: Tensor | None) -> Tensor:
        pairs, length = ids.shape
        hidden = self._norm(
            self.weights["embeddings.word_embeddings.weight"][ids.view(-1)].to(HALF), "embeddings.LayerNorm"
        )
        if marks is not None:
            hidden = hidden + (marks.flatten(0, 1) @ self.extras["marks"]).to(HALF)
        padding = ((ids == self.config["pad_token_id"]).to(HALF) * -1e4)[None, :, None, :]
        for prefix, (to_position, from_position) in self.tables.items():
            joined = self.layers[f"{prefix}.attention.self"](hidden).view(pairs, length, 3, self.heads, -1)
            queries, keys, values = joined.permute(2, 3, 0, 1, 4).contiguous().unbind()
            scores = queries @ keys.mT + padding
            scores = scores + ByDistance.apply(queries, to_position) + ByDistance.apply(keys, from_position).mT
            attended = (scores.softmax(-1) @ values).permute(1, 2, 0, 3).reshape(pairs * length, -1)
            hidden = hidden + self.layers[f"{prefix}.attention.output.dense"](attended)
            hidden = self._norm(hidden, f"{prefix}.attention.output.LayerNorm")
            inner = functional.gelu(self.layers[f"{prefix}.intermediate.dense"](hidden))
            hidden = self._norm(hidden + self.layers[f"{prefix}.output.dense"](inner), f"{prefix}.output.LayerNorm")
        return hidden.view(pairs, length, -1)

    def losses(self, batch: Sequence[Item]) -> Tensor:
        def padded(name: str) -> Tensor:
            rows = nn.utils.rnn.pad_sequence([torch.tensor(item[name]) for item in batch], batch_first=True)
            # Each new shape costs the matrix library a new kernel.
            return functional.pad(rows, (0, 0) * (rows.dim() - 2) + (0, -rows.shape[1] % 8))

        targets = torch.tensor([item["target"] for item in batch])
        if not self.extras:
            first = self.states(padded("ids"), None)[:, 0]
            logits = self.layers["classifier"](functional.gelu(self.layers["pooler.dense"](first))).float()
            return functional.cross_entropy(logits, targets, reduction="none")
        tags = self.states(padded("ids"), padded("marks")).float() @ self.extras["tags"] + self.extras["tags_bias"]
        own, known = padded("own"), padded("known")
        claims = tags[..., 0].masked_fill(~own, -math.inf).logsumexp(1) - own.sum(1).log()
        by_token = functional.binary_cross_entropy_with_logits(tags[..., 1], padded("wrong"), known, reduction="none")
        return functional.binary_cross_entropy_with_logits(claims, targets, reduction="none") + by_token.sum(
            1
        ) / own.sum(1)


def batches(items: Sequence[Item]) -> list[list[Item]]:
    """Of like length, so that little is padding."""
    made: list[list[Item]] = [[]]
    for item in sorted(items, key=lambda item: len(item["ids"]) * random.uniform(0.96, 1.04)):
        if made[-1] and (len(made[-1]) + 1) * len(item["ids"]) > BATCH_TOKENS:
            made.append([])
        made[-1].append(item)
    return random.sample(made, len(made))


def main(checkpoint: Path, job_path: Path, adapter: Path) -> None:
    torch.manual_seed(0)
    random.seed(0)
    job = pickle.loads(job_path.read_bytes())
    model = Model(checkpoint, job["rank"], job["frozen_layers"], job["marks"])
    parameters = model.parameters()
    for name, array in np.load(adapter).items() if job["resume"] else ():
        parameters[name].data = torch.tensor(array).float()
    optimiser = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.99), fused=True)
    steps = batches(job["items"])
    recent, start = [], time.monotonic()
    for step, batch in enumerate(steps, 1):
        optimiser.param_groups[0]["lr"] = job["rate"] * min(step / len(steps) / 0.05, (1 - step / len(steps)) / 0.95)
        losses = model.losses(batch)
        (losses @ torch.tensor([item["weight"] for item in batch]) / 12).backward()
        nn.utils.clip_grad_norm_(parameters.values(), 1)
        optimiser.step()
        optimiser.zero_grad()
        recent += losses.tolist()
        if step % 100 == 0:
            spent = time.monotonic() - start
            print(f"{adapter.stem}: step {step} of {len(steps)}, loss {np.mean(recent):.3f}, {spent:.0f} s", flush=True)
            recent = []
    np.savez_compressed(adapter, **{name: value.detach().half().numpy() for name, value in parameters.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
