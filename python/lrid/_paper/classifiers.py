"""One fit: split a data set, train a classifier, take its F1 on the rest."""

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lrid._paper.dataset import Samples

TRAINING_SHARE = 0.7

# Part of every stored result's key. Raise the first number when this file changes an F1.
METHOD = f"1, numpy {np.__version__}, scikit-learn {sklearn.__version__}"

CLASSIFIERS = {
    "lda": LinearDiscriminantAnalysis,
    # The defaults of R's e1071, which the paper used; "auto" is 1 / features.
    "svm": lambda: make_pipeline(StandardScaler(), SVC(kernel="rbf", C=1.0, gamma="auto")),
}


def split_rows(n_rows: int, seed: int, split: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the training and test rows of an unstratified split."""
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(2, split)))
    rows = random.permutation(n_rows)
    n_training = round(TRAINING_SHARE * n_rows)
    return rows[:n_training], rows[n_training:]


def macro_f1(truth: NDArray[np.int64], predicted: NDArray[np.int64], n_classes: int) -> float:
    """Return the mean F1 over all classes, with 0 for a class that is never predicted."""
    classes = np.arange(n_classes)
    return float(f1_score(truth, predicted, labels=classes, average="macro", zero_division=0))


def split_f1(dataset: Samples, classifier: str, seed: int, split: int) -> float:
    """Return the F1 of one classifier on one split."""
    features, labels = dataset.features, dataset.labels
    training, test = split_rows(len(labels), seed, split)
    if np.ptp(labels[training]) == 0:
        # scikit-learn refuses to train on one class, but there is only one thing to predict.
        predicted = np.full(len(test), labels[training[0]])
    elif classifier == "lda" and not _varies_within_classes(features[training], labels[training]):
        raise ValueError("no feature varies within a class, which LDA needs; try --classifier svm")
    else:
        model = CLASSIFIERS[classifier]().fit(features[training], labels[training])
        predicted = model.predict(features[test])
    return macro_f1(labels[test], predicted, len(dataset.counts))


def _varies_within_classes(features: NDArray[np.float64], labels: NDArray[np.int64]) -> bool:
    _, first_row, class_of_row = np.unique(labels, return_index=True, return_inverse=True)
    return bool((features != features[first_row[class_of_row]]).any())
