"""One training loop for all networks: seeded, on a GPU where there is one, and stopped early."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from ...runtime import feedback
from .optional_torch import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_CHECKS, _PATIENCE = 30, 8


def tensor(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32)).to(DEVICE)


def _initialise(network: torch.nn.Module, rng: np.random.Generator) -> None:
    """Not from torch's generator, which threads share."""
    for parameter in network.parameters():
        reach = (2 / parameter[0].numel()) ** 0.5 * (parameter.dim() > 1)
        parameter.data = tensor(rng.uniform(-reach, reach, tuple(parameter.shape)))


def train(
    network: torch.nn.Module,
    loss_of: Callable[[np.ndarray, np.random.Generator | None], torch.Tensor],
    rows: tuple[np.ndarray, np.ndarray],
    steps: int,
    batch: int,
    seed: int,
    rate: float = 0.005,
) -> np.ndarray:
    """`rows` are those to learn from and those to stop by. `loss_of` gets a generator for noise only when learning.

    Leaves the network at its best, and returns each check's step, training loss and stopping loss.
    """
    rng = np.random.default_rng(seed)
    _initialise(network.to(DEVICE), rng)
    network.to(DEVICE)  # lays the LSTM's new weights out again
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, foreach=True)
    learning, stopping = rows[0], rng.permutation(rows[1])[: 8 * batch]
    history: list[tuple[int, float, float]] = []
    best: Any = None
    between = max(steps // _CHECKS, 1)
    for check in range(_CHECKS):
        optimiser.param_groups[0]["lr"] = rate * (1 + np.cos(np.pi * check / _CHECKS)) / 2
        total = 0.0
        for _ in range(between):
            loss = loss_of(rng.choice(learning, min(batch, len(learning)), replace=False), rng)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            total += loss.item()
        with torch.no_grad():
            history.append(((check + 1) * between, total / between, loss_of(stopping, None).item()))
        feedback.progress(check / _CHECKS)
        since_best = check - int(np.argmin([entry[2] for entry in history]))
        if not since_best:
            best = copy.deepcopy(network.state_dict())
        if since_best >= _PATIENCE:
            break
    network.load_state_dict(best)
    return np.array(history)


def applied(network: torch.nn.Module, inputs: np.ndarray, batch: int = 1024) -> np.ndarray:
    with torch.no_grad():
        parts = [network(tensor(inputs[start : start + batch])) for start in range(0, len(inputs), batch)]
    return torch.cat(parts).cpu().numpy()
