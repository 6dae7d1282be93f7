"""The sparse solvers against liblinear, skglm and adelie, on scene15's Object Bank features."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.bench.environments import solvers_python
from tests.bench.report import progress, table
from tests.bench.solvers_problem import Fit, Floats, Problem, cross_validate, solve, standardized
from tests.support.paths import BINARY, ROOT, data_folder

# The model, the peer and how many of the classes: the slow peers get few.
CONTESTS = [
    ("lr1", "liblinear", 2),
    ("lr1", "skglm", 15),
    ("lrg", "adelie", 15),
    ("lrg", "skglm", 2),
]
GROUP_SIZE = 84  # An object's 4 scales of 21 cells.
# Of the least lambda that leaves no weight. Cross-validation chooses about this much here.
LAMBDA_SHARE = 0.01
# How far above the least objective a solver may stop.
SLACK = 1e-3


def _scenes(pictures: Path, folder: Path) -> Problem:
    classes = [sorted(path.iterdir()) for path in sorted(pictures.iterdir())]
    files = [file for members in classes for file in members]
    out = folder / "features.npy"
    progress("extracting features")
    command = [BINARY, "extract", "--features", "object-bank", "--out", out, *files]
    subprocess.run([str(word) for word in command], check=True)
    truth = np.repeat(np.eye(len(classes), dtype=np.int8), [len(c) for c in classes], axis=0)
    folds = np.arange(len(files), dtype=np.int32) % 5
    return Problem(standardized(np.load(out)), truth, folds, GROUP_SIZE)


def _objectives(problem: Problem, kind: str, lambdas: Floats, fit: Fit) -> list[float]:
    return [
        problem.objective(kind, label, float(lam), fit.weights[label], fit.bias[label])
        for label, lam in enumerate(lambdas)
    ]


def _compare(
    problem: Problem, folder: Path, rounds: int, kind: str, peer: str, classes: int
) -> list[str]:
    lambdas = LAMBDA_SHARE * problem.largest_lambdas(kind)[:classes]
    least = _objectives(problem, kind, lambdas, solve(kind, folder, lambdas, 1e-4))
    targets = (1 + SLACK) * np.array(least)
    (folder / "targets.json").write_text(json.dumps(np.stack([lambdas, targets], 1).tolist()))

    for tolerance in np.geomspace(0.1, 1e-4, 7):
        fit = solve(kind, folder, lambdas, tolerance)
        if all(_objectives(problem, kind, lambdas, fit) <= targets):
            break
    ours = min(solve(kind, folder, lambdas, tolerance).seconds for _ in range(rounds))

    threads = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "NUMBA")}
    arguments = ["-m", "tests.bench.solvers_peers", peer, kind, str(folder), str(rounds)]
    python = solvers_python()
    theirs = float(
        subprocess.check_output([python, *arguments], cwd=ROOT, env=os.environ | threads)
    )
    return [
        f"`{kind}`",
        peer,
        str(classes),
        f"{theirs:.2f}",
        f"{ours:.2f}",
        f"{theirs / ours:.1f}x",
    ]


def _cross_validated(problem: Problem, kind: str, folder: Path) -> list[str]:
    progress(f"cross-validating {kind}")
    fit, _, logits = cross_validate(kind, folder)
    right = logits.argmax(axis=1) == problem.truth.argmax(axis=1)
    used = fit.weights.reshape(len(fit.bias), -1, GROUP_SIZE) != 0
    return [
        f"`{kind}`",
        f"{fit.seconds:.1f}",
        f"{right.mean():.1%}",
        f"{used.sum(axis=(1, 2)).mean():.0f}",
        f"{used.any(axis=2).sum(axis=1).mean():.0f}",
    ]


def run(rounds: int) -> str:
    pictures = data_folder() / "scene15" / "train"
    if not pictures.is_dir():
        return f"Skipped: needs {pictures}."
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        problem = _scenes(pictures, folder)
        problem.save(folder)
        whole = [_cross_validated(problem, k, folder) for k in ("lr1", "lrg", "lrg1", "softmax")]
        compared = [_compare(problem, folder, rounds, *contest) for contest in CONTESTS]
    images, values = problem.features.shape
    return "\n\n".join(
        [
            f"{images:,} images of {values:,} values, on one thread. "
            f"All {problem.truth.shape[1]} classes, with lambda by cross-validation:",
            table(["Model", "CPU s", "Out-of-fold accuracy", "Values a class", "Objects"], whole),
            f"At one lambda, to {SLACK:.1%} of the least objective:",
            table(["Model", "Peer", "Classes", "Peer's CPU s", "tagbank's", "Ratio"], compared),
        ]
    )
