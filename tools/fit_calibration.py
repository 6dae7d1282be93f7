"""Remakes models/default/calibration.safetensors, and prints cross-validated figures.

    python -m tools.fit_calibration DATA

common/text_head.h gives the formula, and docs/default-model.md the data and the method.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import torch
import yaml
from safetensors.torch import save
from sklearn.metrics import average_precision_score, f1_score
from torch import Tensor
from torch.nn import functional

from tools import networks, training_set

MODEL = training_set.ROOT / "models/default"
WINDOWS = (1, 2, 3, 6)
THRESHOLD = 0.65
WHITENED_DIRECTIONS = 48
# The weight of one (photo, label) pair in the shared fit. The reviewed pairs are few, but they span
# the vocabulary and lie near the threshold, so each counts most.
SOURCE_WEIGHTS = {"reviewed": 1.0, "scenes": 0.05, "detected": 0.05, "empty": 0.05}
SOURCE_WEIGHTS |= {"mirflickr": 0.01, "generated": 0.01}
PRIOR_PENALTY = 0.4
CORRECTION_PENALTY = 0.2
# Lets the few empty and spoiled pictures count in a correction.
RARE_WEIGHT = 4.0
FOLDS = 5


def listed(entry: dict[str, Any], key: str) -> list[str]:
    value = entry.get(key, [])
    return [value] if isinstance(value, str) else list(value)


def embed_labels(vocabulary: dict[str, Any], cache: Path) -> Tensor:
    prompts = [
        listed(entry, "prompts") or [name, f"a photo of a {name}"]
        for name, entry in vocabulary.items()
    ]
    rows = networks.remembered(cache / "texts.pt", list(chain(*prompts)), networks.encode_texts)
    groups = rows.split([len(group) for group in prompts])
    return functional.normalize(torch.stack([group.mean(dim=0) for group in groups]))


def fit_whitening(texts: Tensor) -> Tensor:
    """Rows W such that I - W'W damps the directions along which all labels vary most."""
    variances, directions = torch.linalg.eigh(torch.cov(texts.T))
    damping = 1 - (1 + variances / (10 * variances.mean())) ** -0.5
    return (directions * damping.clamp(min=0).sqrt()).T[-WHITENED_DIRECTIONS:]


def measure(encoded: Tensor, detectors: Tensor) -> Tensor:
    """Per photo and label, the embedding's response and then each window's best response."""
    responses = (encoded.float() @ detectors.T).transpose(1, 2)
    maps = responses[..., 1:].unflatten(2, (14, 14))
    best = [functional.avg_pool2d(maps, side, stride=1).amax(dim=(2, 3)) for side in WINDOWS]
    return torch.stack([responses[..., 0], *best], dim=2)


def fit_logistic(
    logits: Callable[[Tensor], Tensor], penalties: Tensor, truth: Tensor, weights: Tensor
) -> Tensor:
    """The parameters that minimise the log loss plus a ridge penalty for each."""
    parameters = torch.zeros(len(penalties), requires_grad=True)
    solver = torch.optim.LBFGS([parameters], max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        solver.zero_grad()
        total = functional.binary_cross_entropy_with_logits(
            logits(parameters), truth, weights, reduction="sum"
        )
        total = total + penalties @ parameters**2 / 2
        total.backward()
        return total

    solver.step(loss)
    return parameters.detach()


@dataclass
class Problem:
    vocabulary: dict[str, Any]
    embeddings: Tensor
    detectors: Tensor
    responses: Tensor
    # One entry for each (photo, label) pair whose truth is known.
    photo: Tensor
    label: Tensor
    truth: Tensor
    source: Tensor
    # How many of the first photos stand for photos at large.
    everyday: int

    def of(self, source: str) -> Tensor:
        return self.source == list(SOURCE_WEIGHTS).index(source)

    def fit_shared(self, use: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The logits of all photos and labels, and the parameters that all labels share."""
        label, responses = self.label[use], self.responses[self.photo[use], self.label[use]]
        mean, scale = responses.mean(dim=0), responses.std(dim=0)
        standard = (responses - mean) / scale
        sizes = [len(mean), 1, self.detectors.shape[1]]

        def logits(parameters: Tensor) -> Tensor:
            slopes, bias, prior = parameters.split(sizes)
            return standard @ slopes + bias + (self.detectors @ prior)[label]

        penalties = torch.tensor([0, 0, PRIOR_PENALTY]).repeat_interleave(torch.tensor(sizes))
        weights = torch.tensor(list(SOURCE_WEIGHTS.values()))[self.source[use]]
        slopes, bias, prior = fit_logistic(logits, penalties, self.truth[use], weights).split(sizes)
        slopes = slopes / scale
        bias = bias - slopes @ mean
        tensors = {"slopes": slopes, "bias": bias, "prior": prior}
        return self.responses @ slopes + bias + self.detectors @ prior, tensors

    def fit_corrections(self, shared: Tensor, use: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """The corrected logits. A correction is embedding weights, slopes and a bias."""
        corrected, tensors = shared.clone(), {}
        # The detector's pairs would repeat MIRFLICKR's photos, by another standard.
        use = use & ~self.of("detected")
        for label, (name, entry) in enumerate(self.vocabulary.items()):
            if entry.get("fitted"):
                pairs = use & (self.label == label)
                correction, change = self.fit_correction(label, shared[:, label], pairs)
                corrected[:, label] += change
                tensors[f"correction.{name}"] = correction
        return corrected, tensors

    def fit_correction(self, label: int, shared: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        features = torch.cat([self.embeddings, self.responses[:, label]], dim=1)
        size = self.embeddings.shape[1]
        # Everyday photos of unknown truth are held to their uncorrected scores. Without them, a
        # label that was judged only where it scored well would learn to fire everywhere.
        anchors = torch.arange(self.everyday)
        anchors = anchors[~torch.isin(anchors, self.photo[self.label == label])]
        photos = torch.cat([self.photo[pairs], anchors])
        truth = torch.cat([self.truth[pairs], shared[anchors].sigmoid()])
        mean, scale = features[photos].mean(dim=0), features[photos].std(dim=0)
        scale[:size] = 1
        standard, offset = (features[photos] - mean) / scale, shared[photos]
        penalties = torch.tensor([CORRECTION_PENALTY] * size + [10.0] * (len(mean) - size) + [1.0])
        rare = self.of("empty") | (self.of("generated") & (self.truth > 0))
        counts = torch.cat([torch.where(rare[pairs], RARE_WEIGHT, 1.0), torch.ones(len(anchors))])
        fit = fit_logistic(lambda p: offset + standard @ p[:-1] + p[-1], penalties, truth, counts)
        weights = fit[:-1] / scale
        bias = fit[-1:] - weights @ mean
        # The embedding's response is itself linear in the embedding.
        on_embedding = weights[:size] + weights[size] * self.detectors[label]
        return torch.cat([on_embedding, weights[size + 1 :], bias]), features @ weights + bias

    def scores(self, logits: Tensor) -> Tensor:
        """Probabilities, with each parent raised to its children as the reasoner does."""
        scores, names = logits.sigmoid(), list(self.vocabulary)

        def raise_parents(name: str) -> None:
            for parent in listed(self.vocabulary[name], "parents"):
                above = scores[:, names.index(parent)]
                above.clamp_(min=scores[:, names.index(name)])
                raise_parents(parent)

        for name in names:
            raise_parents(name)
        return scores


def report(title: str, problem: Problem, logits: Tensor) -> None:
    scores = problem.scores(logits)
    score, names = scores[problem.photo, problem.label], list(problem.vocabulary)
    accepted, present = score >= THRESHOLD, problem.truth > 0
    concepts = [
        problem.of("mirflickr") & (problem.label == names.index(labels[0]))
        for labels in training_set.CONCEPTS.values()
    ]
    precisions = [average_precision_score(present[pairs], score[pairs]) for pairs in concepts]
    f1 = [f1_score(present[pairs], accepted[pairs]) for pairs in concepts]
    counts = (scores[: problem.everyday] >= THRESHOLD).sum(dim=1)
    print(f"{title}: median {counts.median()} labels a photo")
    print(f"  MIRFLICKR mAP {sum(precisions) / len(f1):.3f}, mean F1 {sum(f1) / len(f1):.3f}")
    shares, labels = (scores[: problem.everyday] >= THRESHOLD).float().mean(dim=0).topk(24)
    commonest = zip(labels.tolist(), shares.tolist(), strict=True)
    print("  commonest:", ", ".join(f"{names[label]} {share:.0%}" for label, share in commonest))
    for source in SOURCE_WEIGHTS:
        pairs = problem.of(source)
        right = (pairs & accepted & present).sum()
        print(
            f"  {source}: {right} right of {(pairs & accepted).sum()} accepted,"
            f" and of {(pairs & present).sum()} present"
        )


def cross_validate(problem: Problem) -> None:
    plain, corrected, unseen = (torch.zeros(problem.responses.shape[:2]) for _ in range(3))
    for fold in range(FOLDS):
        use = problem.photo % FOLDS != fold
        logits, _ = problem.fit_shared(use)
        plain[fold::FOLDS] = logits[fold::FOLDS]
        corrected[fold::FOLDS] = problem.fit_corrections(logits, use)[0][fold::FOLDS]
        logits, _ = problem.fit_shared(problem.label % FOLDS != fold)
        unseen[:, fold::FOLDS] = logits[:, fold::FOLDS]
    report("Held-out photos", problem, corrected)
    report("Held-out photos, no corrections", problem, plain)
    report("Held-out labels, no corrections", problem, unseen)


def prepare(data: Path, cache: Path) -> tuple[Problem, dict[str, Tensor]]:
    """The problem, and the calibration's tensors that need no labels."""
    entries = yaml.safe_load((MODEL / "vocabulary.yaml").read_text())["labels"]
    vocabulary = {name: entry or {} for name, entry in entries.items()}
    photos = training_set.load(data, list(vocabulary), cache)
    encoded = networks.remembered(cache / "photos.pt", photos.paths, networks.encode_photos)
    texts = embed_labels(vocabulary, cache)
    whitening, centered = fit_whitening(texts), texts - texts.mean(dim=0)
    detectors = functional.normalize(centered - centered @ whitening.T @ whitening)
    responses = torch.cat([measure(batch, detectors) for batch in encoded.split(50)])
    pairs = [
        (photo, label, present, number)
        for number, source in enumerate(SOURCE_WEIGHTS)
        for label, name in enumerate(vocabulary)
        for photo, present in photos.sources[source].get(name, {}).items()
    ]
    photo, label, truth, source = torch.tensor(pairs).T
    embeddings = encoded[:, 0].float()
    patch_mean = encoded[: photos.everyday, 1:].mean(dim=1).float().mean(dim=0)
    typical = responses[: photos.everyday, :, 1:].mean(dim=0)
    tensors = {
        "text_mean": texts.mean(dim=0),
        "whitening": whitening,
        "windows": torch.tensor(WINDOWS, dtype=torch.int32),
        "threshold": torch.tensor([THRESHOLD]),
        "embedding_mean": embeddings[: photos.everyday].mean(dim=0),
        "patch_mean": patch_mean,
        "window_excess": (typical - (detectors @ patch_mean)[:, None]).mean(dim=0),
    }
    problem = Problem(
        vocabulary,
        embeddings,
        detectors,
        responses,
        photo,
        label,
        truth.float(),
        source,
        photos.everyday,
    )
    return problem, tensors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--cache", type=Path, default=training_set.ROOT / "build/calibration")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    problem, tensors = prepare(arguments.data.resolve(), arguments.cache)
    everything = torch.ones(len(problem.truth), dtype=torch.bool)
    logits, shared = problem.fit_shared(everything)
    tensors |= shared | problem.fit_corrections(logits, everything)[1]
    packed = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    (MODEL / "calibration.safetensors").write_bytes(save(packed))
    cross_validate(problem)


if __name__ == "__main__":
    main()
