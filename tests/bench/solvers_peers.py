"""Times another library's solver on a saved problem. It runs in the peers' own environment.

python -m tests.bench.solvers_peers PEER KIND FOLDER ROUNDS

FOLDER also holds targets.json, with a lambda and an objective to reach for each label. It prints
the CPU seconds for all labels, each at the loosest tolerance that reaches its objective.
"""

import json
import math
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import adelie
import numpy as np
from skglm import datafits, penalties, solvers
from skglm.utils.data import grp_converter
from sklearn.linear_model import LogisticRegression

from tests.bench.report import progress
from tests.bench.solvers_problem import Floats, Problem

# A fit that takes longer than this is not repeated.
REPEAT_SECONDS = 2

# Takes the features, 0/1 targets, group size, lambda and tolerance. Returns weights and bias.
type Peer = Callable[[Floats, Floats, int, float, float], tuple[Floats, float]]


def _liblinear(x: Floats, y: Floats, _size: int, lam: float, tol: float) -> tuple[Floats, float]:
    # liblinear penalises the bias too; a large constant feature makes that negligible.
    model = LogisticRegression(
        solver="liblinear",
        l1_ratio=1,
        C=1 / (len(y) * lam),
        tol=tol,
        intercept_scaling=100,
        max_iter=1000,
        random_state=0,
    ).fit(x, y)
    return model.coef_[0], model.intercept_[0]


def _skglm(x: Floats, y: Floats, size: int, lam: float, tol: float) -> tuple[Floats, float]:
    if size == 1:
        solver = solvers.ProxNewton(tol=tol * lam, max_iter=100, fit_intercept=True)
        datafit, penalty = datafits.Logistic(), penalties.L1(lam)
    else:
        indices, starts = grp_converter(size, x.shape[1])
        weights = np.full(len(starts) - 1, size**0.5)
        solver = solvers.GroupProxNewton(
            tol=tol * lam * size**0.5, max_iter=100, fit_intercept=True
        )
        datafit = datafits.LogisticGroup(starts, indices)
        penalty = penalties.WeightedGroupL2(lam, weights, starts, indices)
    solution = solver.solve(x, 2 * y - 1, datafit, penalty)[0]
    return solution[:-1], solution[-1]


def _adelie(
    steps: int, x: Floats, y: Floats, size: int, lam: float, tol: float
) -> tuple[Floats, float]:
    """Comes down to lambda in `steps` steps; it has no line search, and diverges with too few."""
    state = adelie.grpnet(
        x,
        adelie.glm.binomial(y, dtype=x.dtype.type),
        groups=np.arange(0, x.shape[1], size),
        lmda_path=(lam * np.geomspace(100, 1, steps + 1)[1:]).astype(x.dtype),
        tol=tol,
        irls_tol=tol,
        newton_tol=1e-5,
        irls_max_iters=30,
        max_iters=1000,
        early_exit=False,
        progress_bar=False,
    )
    if state.betas.shape[0] == 0:
        return np.zeros_like(x[0]), 0.0
    return state.betas[-1].toarray()[0], state.intercepts[-1]


# The variants to try, the type and layout to give them, and falling tolerances.
PEERS: dict[str, tuple[list[Peer], str, Literal["C", "F"], list[float]]] = {
    "liblinear": ([_liblinear], "float64", "C", [3e-5, 1e-5, 3e-6, 1e-6, 3e-7, 1e-7]),
    # Its logistic loss does not compile for float32.
    "skglm": ([_skglm], "float64", "F", [0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3]),
    "adelie": (
        [partial(_adelie, 10), partial(_adelie, 20)],
        "float32",
        "F",
        [1e-3, 1e-4, 1e-5, 1e-6],
    ),
}


def _least_seconds(
    fit: Callable[[float], tuple[Floats, float]],
    objective: Callable[[Floats, float], float],
    target: float,
    tolerances: Sequence[float],
    rounds: int,
) -> float:
    for tolerance in tolerances:
        seconds: list[float] = []
        while len(seconds) < rounds and sum(seconds) < REPEAT_SECONDS:
            start = time.process_time()
            weights, bias = fit(tolerance)
            taken = time.process_time() - start
            if not objective(weights, bias) <= target:
                break
            seconds.append(taken)
        if seconds:
            progress(f"  {min(seconds):.2f} s at tolerance {tolerance:.0e}")
            return min(seconds)
    return math.inf


def main(name: str, kind: str, folder: Path, rounds: int) -> float:
    variants, dtype, order, tolerances = PEERS[name]
    problem = Problem.load(folder)
    x = np.asarray(problem.features, dtype, order)
    size = 1 if kind == "lr1" else problem.group_size
    total = 0.0
    for label, (lam, target) in enumerate(json.loads((folder / "targets.json").read_text())):
        progress(f"{name}, {kind}, class {label}")
        y = problem.truth[:, label].astype(dtype)
        if label == 0 and name == "skglm":  # It is compiled on first use.
            variants[0](x, y, size, lam, tolerances[0])
        objective = partial(problem.objective, kind, label, lam)
        total += min(
            _least_seconds(partial(peer, x, y, size, lam), objective, target, tolerances, rounds)
            for peer in variants
        )
    return total


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])))
