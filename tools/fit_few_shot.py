"""Fits models/few_shot.safetensors, and prints how well it does on held-out tasks.

services/training/extend/few_shot_head.h gives the formulas that are repeated here.
"""

import argparse
import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn import functional

from tools import episodes, networks
from tools.training_set import ROOT

RANK = 96
# Added to each variance, in mean variances. Stronger whitening helps instances, and harms kinds.
SHRINKAGE = 10
LONE_AGREEMENT = 0.6
PLIANCY = 100.0
SHOTS = (1, 2, 3, 3, 5, 5, 10)
COUNTER_EXAMPLES = 5
# The library that scores are calibrated for: the label's share, and that of an instance's sort.
PREVALENCE, LOOKALIKES = 0.02, 0.04
THRESHOLD = 0.5

Tensors = dict[str, Tensor]


def embed(binary: Path, scratch: Path, paths: Sequence[str]) -> Iterator[Tensor]:
    command = [str(binary), "extract", *paths, "--features", "embedding", "--out", str(scratch)]
    subprocess.run(command, check=True)
    yield from torch.from_numpy(np.load(scratch))


def damp(background: Tensors, embeddings: Tensor) -> Tensor:
    centered = embeddings - background["mean"]
    return centered - centered @ background["damping"].T @ background["damping"]


def fit_background(photos: Tensor) -> Tensors:
    variances, axes = torch.linalg.eigh(photos.T.cov())
    floor = SHRINKAGE * variances.mean()
    kept = (floor / (floor + variances[-RANK:])).sqrt()
    return {"mean": photos.mean(dim=0), "damping": (axes[:, -RANK:] * (1 - kept).sqrt()).T}


@dataclass
class Episode:
    """A task with its examples drawn. All pictures are damped embeddings."""

    kind: str
    examples: Tensor
    members: Tensor
    others: Tensor
    lookalike: Tensor  # A mask over `others`.

    def __post_init__(self) -> None:
        count, mean = len(self.examples), self.examples.mean(dim=0)
        self.direction = mean / mean.norm()
        products = self.examples @ self.examples.T
        agreement = LONE_AGREEMENT * products.trace()
        if count > 1:
            agreement = (products.sum() - products.trace()) / (count * (count - 1))
        self.expected = agreement / mean.norm()
        self.traits = torch.tensor([1, self.expected, 1 / count])

    def line(self, fit: Tensors) -> tuple[Tensor, Tensor]:
        slope = (fit["log_slope"] @ self.traits).exp()
        return slope * self.direction, -slope * (fit["boundary"] @ self.traits)

    def shares(self) -> Tensor:
        """Each of the others' share of the library."""
        extra = LOOKALIKES * self.lookalike / max(1, int(self.lookalike.sum()))
        return extra + (1 - PREVALENCE - extra.sum()) / len(self.others)


def draw(
    tasks: Sequence[episodes.Task], photos: dict[Path, Tensor], seen: Sequence[Path], seed: int
) -> list[Episode]:
    """Episodes that share no picture with the background, which is fitted on `seen`."""
    background = fit_background(torch.stack([photos[path] for path in seen]))
    unseen = sorted(set(photos) - set(seen))
    damped = dict(
        zip(unseen, damp(background, torch.stack([photos[p] for p in unseen])), strict=True)
    )
    rng, drawn = random.Random(seed), []
    for task in tasks:
        if task.source and task.source not in damped:
            continue
        members = [damped[path] for path in task.members if path in damped]
        rest, alike = [path for path in task.others if path in damped], set(task.lookalikes)
        others = torch.stack([damped[path] for path in rest])
        mask = torch.tensor([path in alike for path in rest])
        for count in SHOTS:
            if len(members) >= count + 4:
                rng.shuffle(members)
                parts = torch.stack(members[:count]), torch.stack(members[count:])
                drawn.append(Episode(task.kind, *parts, others, mask))
    return drawn


def fit_calibration(drawn: Sequence[Episode]) -> Tensors:
    """Minimises the log loss over the library, with both kinds of task counting alike."""
    rows = []
    for number, episode in enumerate(drawn):
        weight = 1 / sum(other.kind == episode.kind for other in drawn)
        found = torch.full([len(episode.members)], PREVALENCE / len(episode.members))
        sides = (1, episode.members, found), (-1, episode.others, episode.shares())
        for sign, pictures, shares in sides:
            ones = torch.ones(len(pictures))
            columns = number * ones, sign * ones, pictures @ episode.direction, weight * shares
            rows.append(torch.stack(columns))
    numbers, signs, responses, weights = torch.cat(rows, dim=1)
    traits = torch.stack([episode.traits for episode in drawn])[numbers.long()]
    fit = {"log_slope": torch.tensor([3.0, 0, 0]), "boundary": torch.tensor([0.1, 0.4, 0])}
    parameters = [tensor.requires_grad_() for tensor in fit.values()]
    optimizer = torch.optim.LBFGS(parameters, max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        logits = (traits @ fit["log_slope"]).exp() * (responses - traits @ fit["boundary"])
        value = 100 * weights @ functional.softplus(-signs * logits)
        torch.autograd.backward(value)
        return value

    optimizer.step(loss)
    return {name: tensor.detach() for name, tensor in fit.items()}


def refine(episode: Episode, fit: Tensors, counter_examples: Tensor) -> tuple[Tensor, Tensor]:
    weights, bias = episode.line(fit)
    pictures = torch.cat([episode.examples, counter_examples])
    signs = torch.tensor([1.0] * len(episode.examples) + [-1.0] * len(counter_examples))
    logits = pictures @ weights + bias
    flattery = (episode.examples @ weights).mean() - episode.expected * weights.norm()
    logits[signs > 0] -= flattery
    kernel, mix = PLIANCY * pictures @ pictures.T, torch.zeros(len(signs))
    for _ in range(40):  # Newton's method, with half steps
        doubt = torch.sigmoid(-signs * (logits + kernel @ mix))
        hessian = torch.eye(len(signs)) + (doubt * (1 - doubt))[:, None] * kernel
        mix += torch.linalg.solve(hessian, signs * doubt - mix) / 2
    return weights + PLIANCY * mix @ pictures, bias


def measure(episode: Episode, fit: Tensors, corrections: int) -> list[float]:
    """Half of the others supply counter-examples, the best-scoring ones; the rest are measured."""
    spare, others, shares = episode.others[::2], episode.others[1::2], episode.shares()[1::2]
    weights, bias = refine(episode, fit, spare[(spare @ episode.direction).topk(corrections)[1]])
    hits, misses = (torch.sigmoid(side @ weights + bias) for side in (episode.members, others))
    shares = shares * (1 - PREVALENCE) / shares.sum()
    recall, wrong = (hits >= THRESHOLD).float().mean(), shares @ (misses >= THRESHOLD).float()
    ranking = average_precision_score(
        [1] * len(hits) + [0] * len(misses),
        torch.cat([hits, misses]),
        sample_weight=[PREVALENCE / len(hits)] * len(hits) + shares.tolist(),
    )
    alike = (misses[episode.lookalike[1::2]] >= THRESHOLD).float().mean()
    return [ranking, float(recall), float(wrong), float(alike)]


def report(folds: Sequence[list[Episode]]) -> None:
    results = defaultdict(list)
    for held_out, rest in (folds, folds[::-1]):
        fit = fit_calibration(rest)
        for episode in held_out:
            for corrections in (0, COUNTER_EXAMPLES):
                key = episode.kind, len(episode.examples), corrections
                results[key].append(measure(episode, fit, corrections))
    print("kind, examples, counter-examples: episodes, AP, recall, precision, lookalikes accepted")
    for key, rows in sorted(results.items()):
        ranking, recall, wrong, alike = torch.tensor(rows).nanmean(dim=0).tolist()
        precision = PREVALENCE * recall / (PREVALENCE * recall + wrong)
        print(*key, f": {len(rows)} {ranking:.3f} {recall:.0%} {precision:.0%} {alike:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--cache", type=Path, default=ROOT / "build/calibration")
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/tagbank")
    arguments = parser.parse_args()
    data, cache = arguments.data.resolve(), arguments.cache.resolve()

    tasks, everyday = episodes.load(data, cache / "views"), episodes.everyday_photos(data)
    paths = sorted({*everyday, *(path for task in tasks for path in task.members + task.others)})
    compute = partial(embed, arguments.binary, cache / "embeddings.npy")
    rows = networks.remembered(cache / "embeddings.pt", [str(path) for path in paths], compute)
    photos = dict(zip(paths, rows, strict=True))

    folds = [draw(tasks, photos, everyday[half::2], half) for half in range(2)]
    tensors = fit_background(torch.stack([photos[path] for path in everyday]))
    tensors |= fit_calibration(folds[0] + folds[1])
    settings = {"lone_agreement": LONE_AGREEMENT, "pliancy": PLIANCY, "threshold": THRESHOLD}
    tensors |= {name: torch.tensor([value]) for name, value in settings.items()}
    packed = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    (ROOT / "models/few_shot.safetensors").write_bytes(save(packed))
    report(folds)


if __name__ == "__main__":
    main()
