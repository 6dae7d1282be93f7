"""The sparse solvers against scikit-learn, and against plain proximal gradient descent."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from tests.bench.solvers_problem import L1_SHARE, Problem, cross_validate, solve, standardized

IMAGES, GROUPS, SIZE = 150, 40, 6


@pytest.fixture
def problem(tmp_path):
    random = np.random.default_rng(0)
    objects = random.normal(size=(IMAGES, GROUPS))
    features = np.repeat(objects, SIZE, axis=1) + 0.5 * random.normal(size=(IMAGES, GROUPS * SIZE))
    truth = 2 * objects[:, :2] + objects[:, 2:4] + random.logistic(size=(IMAGES, 2)) > [0, 2]
    folds = np.arange(IMAGES, dtype=np.int32) % 3
    made = Problem(standardized(features.astype(np.float32)), truth.astype(np.int8), folds, SIZE)
    made.save(tmp_path)
    return made


def scikit_lasso(x, y, lam, solver="liblinear"):
    model = LogisticRegression(
        solver=solver,
        l1_ratio=1,
        C=1 / (len(y) * float(lam)),
        tol=1e-7,
        max_iter=100_000,
        intercept_scaling=1000,
        random_state=0,
    )
    return model.fit(x.astype(np.float64), y)


@pytest.mark.parametrize("solver", ["liblinear", "saga"])
@pytest.mark.parametrize("share", [0.5, 0.1])
def test_lr1_agrees_with_scikit_learn(problem, tmp_path, solver, share):
    lambdas = share * problem.largest_lambdas("lr1")
    fit = solve("lr1", tmp_path, lambdas, 1e-4)
    for label, lam in enumerate(lambdas):
        model = scikit_lasso(problem.features, problem.truth[:, label], lam, solver)
        np.testing.assert_allclose(fit.weights[label], model.coef_[0], atol=2e-3)
        assert fit.bias[label] == pytest.approx(model.intercept_[0], abs=2e-3)


@pytest.mark.parametrize("kind", ["lrg", "lrg1"])
def test_group_penalties_agree_with_proximal_gradient_descent(problem, tmp_path, kind):
    lam, share = 0.02, L1_SHARE[kind]
    x, y = problem.features.astype(np.float64), problem.truth[:, 0]
    step = 4 * IMAGES / np.linalg.norm(x, 2) ** 2
    weights, bias = np.zeros(GROUPS * SIZE), 0.0
    for _ in range(10_000):
        errors = (expit(x @ weights + bias) - y) / IMAGES
        bias -= step * errors.sum()
        moved = (weights - step * errors @ x).reshape(GROUPS, SIZE)
        moved = np.sign(moved) * np.maximum(np.abs(moved) - step * lam * share, 0)
        norms = np.linalg.norm(moved, axis=1, keepdims=True) + 1e-30
        weights = (moved * np.maximum(1 - step * lam * (1 - share) * SIZE**0.5 / norms, 0)).ravel()

    fit = solve(kind, tmp_path, np.array([lam]), 1e-4)
    assert 0 < np.count_nonzero(weights) < len(weights)
    np.testing.assert_allclose(fit.weights[0], weights, atol=1e-3)
    assert fit.bias[0] == pytest.approx(bias, abs=1e-3)


def test_cross_validation_agrees_with_scikit_learn(problem, tmp_path):
    _, lambdas, logits = cross_validate("lr1", tmp_path)
    x, y = problem.features, problem.truth[:, 0]

    def out_of_fold(lam):
        result = np.zeros(IMAGES)
        for fold in range(3):
            held = problem.folds == fold
            result[held] = scikit_lasso(x[~held], y[~held], lam).decision_function(x[held])
        return result

    expected = out_of_fold(lambdas[0])
    assert np.abs(logits[:, 0] - expected).mean() < 0.05 * expected.std()
    for neighbour in (lambdas[0] * 2, lambdas[0] / 2):
        assert log_loss(y, expit(expected)) < 1.02 * log_loss(y, expit(out_of_fold(neighbour)))
