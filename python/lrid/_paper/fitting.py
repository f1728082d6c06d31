"""All the fits of a study: in parallel, and only those that the store lacks."""

import atexit
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from lrid._paper.classifiers import METHOD, split_f1
from lrid._paper.dataset import Samples
from lrid._paper.settings import StudySettings
from lrid._paper.store import Key, Store, open_store
from lrid._report.messages import FAILED, INTERRUPTED, say
from lrid._report.terminal.progress import progress_bar


def mean_f1(
    datasets: Sequence[Samples], settings: StudySettings
) -> tuple[dict[str, list[float]], dict[Samples, str]]:
    """Return each classifier's mean F1 by data set, and why some could not be fitted.

    Those that could not are absent from the lists, for every classifier.
    """

    def keys(dataset: Samples, classifier: str) -> list[Key]:
        return [
            Key(dataset.digest, METHOD, classifier, settings.seed, split)
            for split in range(settings.splits)
        ]

    f1: dict[Key, float] = {}
    failures: dict[str, str] = {}
    with open_store(settings.out) as store:
        for classifier in settings.classifiers:
            usable = [dataset for dataset in datasets if dataset.digest not in failures]
            wanted = {key: dataset for dataset in usable for key in keys(dataset, classifier)}
            f1 |= {key: value for key in wanted if (value := store.get(key)) is not None}
            # Split by split, so that the pace is even and the time left is a fair estimate.
            missing = sorted((key for key in wanted if key not in f1), key=lambda key: key.split)
            say(
                f"{classifier.upper()}: {len(missing):,} fits to run, "
                f"{len(wanted) - len(missing):,} already stored"
            )
            jobs = {key: wanted[key] for key in missing}
            for key, outcome in _run(jobs, classifier.upper(), store, settings.threads):
                if isinstance(outcome, str):
                    failures.setdefault(key.data, outcome)
                else:
                    f1[key] = outcome

    fitted = [dataset for dataset in datasets if dataset.digest not in failures]
    means = {
        classifier: [fmean(f1[key] for key in keys(dataset, classifier)) for dataset in fitted]
        for classifier in settings.classifiers
    }
    return means, {each: failures[each.digest] for each in datasets if each.digest in failures}


def _run(
    jobs: dict[Key, Samples], title: str, store: Store, threads: int
) -> list[tuple[Key, float | str]]:
    """Store each F1 as it arrives. Return all outcomes, in an order that no thread decides."""
    outcomes = []
    # libsvm releases the GIL, so threads fill the cores, and a kill leaves no worker behind.
    pool = Parallel(threads, backend="threading", return_as="generator_unordered")
    with (
        _abandoning_fits() as running,
        progress_bar(title, len(jobs)) as advance,
        # BLAS rounds differently for each number of its own threads.
        threadpool_limits(1),
        # scikit-learn remarks on tiny classes once a fit, and they are the subject here.
        warnings.catch_warnings(action="ignore"),
    ):
        for key, outcome in pool(delayed(_attempt)(*job, running) for job in jobs.items()):
            if not isinstance(outcome, str):
                store.add(key, outcome)
            outcomes.append((key, outcome))
            advance(1)
    return sorted(outcomes)


def _attempt(key: Key, dataset: Samples, running: set[Key]) -> tuple[Key, float | str]:
    running.add(key)
    try:
        return key, split_f1(dataset, key.classifier, key.seed, key.split)
    except ValueError as error:
        return key, f"{key.classifier.upper()} failed on split {key.split + 1}: {error}"
    finally:
        running.remove(key)


@contextmanager
def _abandoning_fits() -> Iterator[set[Key]]:
    """Yield a set for the fits under way. If an error leaves any behind, exit without teardown.

    A fit cannot be stopped and may take hours, and unloading the libraries under it segfaults.
    """
    running: set[Key] = set()

    def exit_at_once(status: int) -> None:
        if running:
            sys.stderr.flush()
            os._exit(status)

    try:
        yield running
    except BaseException as error:
        status = INTERRUPTED if isinstance(error, KeyboardInterrupt) else FAILED
        atexit.register(exit_at_once, status)
        raise
