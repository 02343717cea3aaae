"""What the examples share: scikit-learn's handwritten digits, dealt out to the ranks.

The data is the test set of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak, from the UCI Machine Learning Repository.
"""

from __future__ import annotations

import sys

import numpy as np
from sklearn.datasets import load_digits

# Summed over all ranks, so that any number of them computes the same steps.
BATCH = 96
EPOCHS = 10
LEARNING_RATE = 0.3
TRAINING_SIZE = 15 * BATCH


def load(rank: int, ranks: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """This rank's share of the training images and labels, and then all held-out ones."""
    if BATCH % ranks:
        sys.exit(f"the number of ranks must divide {BATCH}")
    images, labels = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(labels))
    images, labels = (images[order] / 16).astype(np.float32), labels[order]
    mine, held_out = slice(rank, TRAINING_SIZE, ranks), slice(TRAINING_SIZE, None)
    return images[mine], labels[mine], images[held_out], labels[held_out]


def report(rank: int, scores: np.ndarray, labels: np.ndarray, weights: list[np.ndarray]) -> None:
    """Prints the accuracy. Given a directory as an argument, also saves this rank's weights."""
    if rank == 0:
        print(f"accuracy {np.mean(scores.argmax(axis=1) == labels):.3f}")
    if len(sys.argv) > 1:
        np.save(f"{sys.argv[1]}/rank-{rank}", np.concatenate([part.ravel() for part in weights]))
