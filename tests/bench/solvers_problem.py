"""A sparse logistic regression problem as files, its objective, and tagbank's solution to it."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tests.support.paths import BUILD

DRIVER = BUILD / "bin" / "sparse_driver"
# The share of each kind's penalty that is on single values; the rest is on groups.
L1_SHARE = {"lr1": 1.0, "lrg": 0.0, "lrg1": 0.5}

type Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Problem:
    features: Floats
    truth: NDArray[np.int8]  # A column for each label.
    folds: NDArray[np.int32]
    group_size: int

    def save(self, folder: Path) -> None:
        self.features.tofile(folder / "features.f32")
        self.truth.tofile(folder / "truth.i8")
        self.folds.tofile(folder / "folds.i32")
        starts = np.arange(0, self.features.shape[1] + 1, self.group_size, dtype=np.int32)
        starts.tofile(folder / "group_starts.i32")

    @staticmethod
    def load(folder: Path) -> "Problem":
        folds = np.fromfile(folder / "folds.i32", np.int32)
        return Problem(
            np.fromfile(folder / "features.f32", np.float32).reshape(len(folds), -1),
            np.fromfile(folder / "truth.i8", np.int8).reshape(len(folds), -1),
            folds,
            int(np.fromfile(folder / "group_starts.i32", np.int32)[1]),
        )

    def largest_lambdas(self, kind: str) -> Floats:
        """For lr1 or lrg, each label's least lambda that leaves no weight."""
        residuals = (self.truth - self.truth.mean(axis=0)).astype(np.float32) / len(self.truth)
        size = 1 if kind == "lr1" else self.group_size
        gradient = (residuals.T @ self.features).reshape(self.truth.shape[1], -1, size)
        return np.asarray(np.sqrt((gradient**2).mean(axis=2)).max(axis=1))

    def objective(self, kind: str, label: int, lam: float, weights: Floats, bias: float) -> float:
        exact = weights.astype(np.float64)
        used = np.flatnonzero(exact)
        logits = self.features[:, used].astype(np.float64) @ exact[used] + bias
        loss = np.logaddexp(0, np.where(self.truth[:, label] == 1, -logits, logits)).mean()
        norms = np.linalg.norm(exact.reshape(-1, self.group_size), axis=1)
        share = L1_SHARE[kind]
        penalty = share * np.abs(exact).sum() + (1 - share) * self.group_size**0.5 * norms.sum()
        return float(loss + lam * penalty)


@dataclass(frozen=True)
class Fit:
    weights: Floats
    bias: Floats
    seconds: float


def standardized(features: Floats) -> Floats:
    spread = features.std(axis=0)
    return np.asarray((features - features.mean(axis=0)) / np.where(spread > 0, spread, 1))


def _drive(kind: str, folder: Path, *args: str) -> Fit:
    seconds = float(subprocess.check_output([DRIVER, kind, folder, *args]))
    bias = np.fromfile(folder / "bias.f32", np.float32)
    weights = np.fromfile(folder / "weights.f32", np.float32).reshape(len(bias), -1)
    return Fit(weights, bias, seconds)


def solve(kind: str, folder: Path, lambdas: Floats, tolerance: float) -> Fit:
    """Fits the first labels of the problem saved in `folder`, one for each lambda."""
    lambdas.astype(np.float32).tofile(folder / "lambdas.f32")
    return _drive(kind, folder, str(tolerance))


def cross_validate(kind: str, folder: Path) -> tuple[Fit, Floats, Floats]:
    """The fit, its lambdas and its out-of-fold logits."""
    fit = _drive(kind, folder)
    logits = np.fromfile(folder / "out_of_fold.f32", np.float32).reshape(-1, len(fit.bias))
    return fit, np.fromfile(folder / "chosen.f32", np.float32), logits
