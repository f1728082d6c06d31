"""Scores a Dask array lazily, a chunk at a time."""

import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from lrid._batch import check_axis, check_numeric
from lrid._counts import as_batch
from lrid._dask.workers import TaskSetup, setup_for_default_client
from lrid._errors import InvalidCountError
from lrid._reference import is_pooled, pooled, reference_weights
from lrid._scoring import Settings, result_dtype, score_batch


def score_array(
    counts: Any, names: Sequence[str], reference: Any, axis: int, settings: Settings
) -> dict[str, Any]:
    """A lazy array for each name. They share one task for each chunk."""
    check_numeric(counts.dtype)
    # Sparse chunks cannot be transposed, even to where they are.
    if check_axis(axis, counts.ndim) != counts.ndim - 1:
        counts = da.moveaxis(counts, axis, -1)
    counts = _with_whole_rows(counts)
    axes = tuple(range(counts.ndim))
    from_pool = is_pooled(reference)
    setup = setup_for_default_client(settings.threads)
    arguments = [counts, axes, *_reference_argument(reference, counts, axes)]
    for row_axis, sizes in enumerate(counts.chunks[:-1]):
        arguments += [da.from_array(np.cumsum([0, *sizes[:-1]]), chunks=1), (row_axis,)]
    scores = da.blockwise(
        partial(_score_chunk, names=names, settings=settings, setup=setup, from_pool=from_pool),
        axes[:-1],
        *arguments,
        align_arrays=False,
        adjust_chunks=dict(enumerate(counts.chunks[:-1])),
        meta=np.empty((0,) * len(axes[:-1]), object),
        token="lrid-score",
    )
    return {
        name: scores.map_blocks(
            operator.getitem,
            name,
            meta=np.empty((0,) * scores.ndim, result_dtype(name, counts.dtype)),
            token=f"lrid-{name}",
        )
        for name in names
    }


def _with_whole_rows(counts: Any) -> Any:
    """Chunks that span the class axis, and are made shorter for it where their sizes are known."""
    if math.isnan(counts.shape[-1]):
        raise ValueError(
            "the number of classes is unknown: call counts.compute_chunk_sizes() first"
        )
    if counts.numblocks[-1] == 1:
        return counts
    rows = "auto" if counts.size > 0 else None
    return counts.rechunk((*[rows] * (counts.ndim - 1), -1))


def _reference_argument(reference: Any, counts: Any, axes: tuple[int, ...]) -> tuple[Any, Any]:
    """The reference as one chunk along the class axis, and its index."""
    if reference is None:
        return None, None
    if is_pooled(reference):
        ones = [(1,) * blocks for blocks in counts.numblocks[:-1]]
        sums = counts.map_blocks(
            _pool_chunk, chunks=(*ones, counts.chunks[-1]), meta=np.empty((0,) * counts.ndim)
        )
        return sums.sum(axis=axes[:-1]), axes[-1:]
    no_rows = as_batch(np.empty((0, counts.shape[-1])))
    if not isinstance(reference, da.Array):
        return da.from_array(reference_weights(reference, no_rows), chunks=-1), axes[-1:]
    reference_weights(np.ones(reference.shape), no_rows)
    return reference.rechunk(-1), axes[-1:]


def _pool_chunk(chunk: Any) -> NDArray[np.float64]:
    return pooled(as_batch(chunk)).reshape((1,) * (chunk.ndim - 1) + chunk.shape[-1:])


def _score_chunk(
    chunks: list[Any],
    references: list[Any] | None,
    *starts: NDArray[Any],
    names: Sequence[str],
    settings: Settings,
    setup: TaskSetup,
    from_pool: bool,
) -> dict[str, NDArray[Any]]:
    """The lists hold the one chunk along the class axis. `starts` place the chunk in the array."""
    settings = settings._replace(threads=setup.enter())
    batch, weights = as_batch(chunks[0]), references[0] if references else None
    if weights is not None and not from_pool:
        weights = reference_weights(weights, batch)
    try:
        return score_batch(batch, names, settings, weights)
    except InvalidCountError as error:
        index = np.add(error.row, np.concatenate(starts)) if starts else np.zeros(1)
        row: Any = (
            f"{error.row} of a chunk (for its place in the array, call compute_chunk_sizes())"
        )
        if not np.isnan(index).any():
            row = int(index[0]) if len(index) == 1 else tuple(map(int, index))
        raise InvalidCountError(row, error.position, error.value) from None
