"""Scores a Dask array lazily, a chunk at a time."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import InvalidCountError
from lrid._counts.batch import check_axis, check_numeric
from lrid._counts.inputs import as_batch
from lrid._engines.dask.workers import TaskSetup, setup_for_default_client
from lrid._scoring.reference import is_pooled, pooled, reference_weights
from lrid._scoring.score import Settings, result_dtype, score_batch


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
    settings = settings._replace(is_pooled=is_pooled(reference))
    setup = setup_for_default_client(settings.threads)
    # The class axis stays, as one block: to drop it here, Dask would copy each chunk.
    scores = da.map_blocks(
        partial(lrid_score, names=names, settings=settings, setup=setup),
        counts,
        _reference_chunk(reference, counts),
        chunks=(*counts.chunks[:-1], (1,)),
        meta=np.empty((0,) * counts.ndim, object),
    )
    return {
        name: da.blockwise(
            partial(_column, name=name),
            axes[:-1],
            scores,
            axes,
            align_arrays=False,
            meta=np.empty((0,) * len(axes[:-1]), result_dtype(name, counts.dtype)),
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


def _reference_chunk(reference: Any, counts: Any) -> Any:
    """The reference, if there is one, as a Dask array of one chunk."""
    if reference is None:
        return None
    if is_pooled(reference):
        ones = [(1,) * blocks for blocks in counts.numblocks[:-1]]
        sums = counts.map_blocks(
            _pool_chunk, chunks=(*ones, counts.chunks[-1]), meta=np.empty((0,) * counts.ndim)
        )
        return sums.sum(axis=tuple(range(counts.ndim - 1)))
    no_rows = as_batch(np.empty((0, counts.shape[-1])))
    if not isinstance(reference, da.Array):
        return da.from_array(reference_weights(reference, no_rows), chunks=-1)
    reference_weights(np.ones(reference.shape), no_rows)
    return reference.rechunk(-1)


def _pool_chunk(chunk: Any) -> NDArray[np.float64]:
    return pooled(as_batch(chunk)).reshape((1,) * (chunk.ndim - 1) + chunk.shape[-1:])


def lrid_score(
    chunk: Any,
    weights: Any,
    *,
    block_info: Any,
    names: Sequence[str],
    settings: Settings,
    setup: TaskSetup,
) -> dict[str, NDArray[Any]]:
    """Dask fills in `block_info`, which places the chunk in the array.

    The tasks take this name: no argument of `map_blocks` sets theirs alike in every Dask.
    """
    settings = settings._replace(threads=setup.enter())
    batch = as_batch(chunk)
    if weights is not None and not settings.is_pooled:
        weights = reference_weights(weights, batch)
    try:
        return score_batch(batch, names, settings, weights)
    except InvalidCountError as error:
        starts = [start for start, _ in block_info[0]["array-location"][:-1]]
        index = np.add(error.row, starts) if starts else np.zeros(1)
        row: Any = (
            f"{error.row} of a chunk (for its place in the array, call compute_chunk_sizes())"
        )
        if not np.isnan(index).any():
            row = int(index[0]) if len(index) == 1 else tuple(map(int, index))
        raise InvalidCountError(row, error.position, error.value) from None


def _column(scores: list[dict[str, NDArray[Any]]], name: str) -> NDArray[Any]:
    return scores[0][name]
