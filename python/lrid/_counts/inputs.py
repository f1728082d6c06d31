"""Recognises each kind of count input, and turns it into a batch."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import NOT_COUNTS
from lrid._base.libraries import is_from_table_library, is_instance
from lrid._counts.arrays import NULL_TYPES, coarsest, flat, from_array, from_numbers, readable
from lrid._counts.batch import Batch, Rows, check_axis, check_numeric, require_rows
from lrid._counts.class_counts import ClassCounts, contents, has_dependent_samples
from lrid._counts.ragged import Ragged, index_array, offsets_of


def as_batch(counts: Any, axis: int = -1) -> Batch:
    """Any of the inputs that `lrid.score` documents, but for a Dask array."""
    if isinstance(counts, np.ndarray):
        return _from_ndarray(counts, axis)
    if isinstance(counts, Ragged):
        require_rows(axis, "vectors of unequal length")
        return counts._batch()
    if isinstance(counts, ClassCounts):
        batch = contents(counts).batch()
        if check_axis(axis, len(batch.shape) + 1) != len(batch.shape):
            raise ValueError(f"a ClassCounts has its classes last: leave out axis={axis}")
        return batch
    # Before mappings, since one sparse format is a dict.
    if is_instance(counts, "scipy.sparse", "spmatrix", "sparray"):
        return _from_sparse(counts, axis)
    if isinstance(counts, Mapping):
        check_axis(axis, 1)
        vector = _from_vector(list(counts.values()))
        return replace(vector, labels=list(counts), ordered=False)
    if is_from_table_library(counts):
        from lrid._counts.frames import from_table_library

        return from_table_library(counts, axis, as_batch)
    if hasattr(counts, "__array__") and not isinstance(counts, np.generic):
        return _from_ndarray(np.asanyarray(counts), axis)
    if isinstance(counts, str | bytes):
        raise TypeError(f"counts must be numbers, not the text {counts!r:.60}: {NOT_COUNTS}")
    if isinstance(counts, Set) or not isinstance(counts, Iterable):
        raise TypeError(
            f"counts must be a vector with one count for each class, or a batch of such vectors, "
            f"not {type(counts).__name__} {counts!r:.60}"
        )
    if {"values", "counts"} <= set(getattr(counts, "_fields", ())):
        raise TypeError(f"this {type(counts).__name__} holds labels too: pass its .counts")
    return _from_sequence(counts if isinstance(counts, list | tuple) else list(counts), axis)


def _from_ndarray(array: NDArray[Any], axis: int) -> Batch:
    if array.dtype.kind != "O" or array.ndim == 0:
        return from_array(array, axis)
    if array.ndim == 1:
        return _from_sequence(array.tolist(), axis)
    values, dtype = from_numbers(array.ravel().tolist())
    return replace(from_array(values.reshape(array.shape), axis), dtype=dtype, nan_means="null")


def _from_vector(items: Sequence[Any]) -> Batch:
    values, dtype = from_numbers(items)
    return Batch((), lambda: [Rows(values[np.newaxis])], dtype, nan_means="null")


def _is_vector(item: object) -> bool:
    sized = hasattr(item, "__len__") and getattr(item, "ndim", 1) > 0
    return isinstance(item, ClassCounts) or (sized and not isinstance(item, str | bytes))


def _is_null(item: object) -> bool:
    return type(item).__name__ in NULL_TYPES or (isinstance(item, float) and item != item)


def _from_sequence(items: Sequence[Any], axis: int) -> Batch:
    """One vector, or a sequence of them in which a missing value is a null row."""
    first = next((item for item in items if not _is_null(item)), None)
    if not _is_vector(first):
        check_axis(axis, 1)
        return _from_vector(items)
    if getattr(first, "ndim", 1) > 1 or (
        isinstance(first, list | tuple) and first and _is_vector(first[0])
    ):
        return _from_nested(items, axis)
    values, offsets, dtype, ordered = _join_vectors(items)
    if not ordered:
        require_rows(axis, "a sequence of labelled vectors")
    lengths = np.diff(offsets)
    if lengths.min() == lengths.max():
        batch = from_array(values.reshape(len(lengths), lengths[0]), axis)
    else:
        require_rows(axis, "vectors of unequal length")
        rows = Rows(values, offsets)
        batch = Batch((len(lengths),), lambda: [rows], dtype)
    is_dependent = not ordered and any(map(has_dependent_samples, items))
    return replace(batch, dtype=dtype, ordered=ordered, nan_means="null", is_dependent=is_dependent)


def _join_vectors(items: Sequence[Any]) -> tuple[NDArray[Any], NDArray[Any], np.dtype[Any], bool]:
    """The values end to end, the vectors' offsets, their type, and whether positions agree."""
    if joined := _core.join_lists(items):
        return *joined, joined[0].dtype, True
    kinds = set(map(type, items))
    if kinds <= {list, tuple}:
        values, dtype = from_numbers(list(chain.from_iterable(items)))
        return values, offsets_of(list(map(len, items))), dtype, True
    if kinds == {np.ndarray} and all(v.ndim == 1 and v.dtype.kind in "iuf" for v in items):
        dtypes = list({vector.dtype for vector in items if vector.size})
        return (
            flat(np.concatenate(items)),
            offsets_of(list(map(len, items))),
            coarsest(dtypes),
            True,
        )
    vectors = [as_batch([None] if _is_null(item) else item) for item in items]
    for row, vector in enumerate(vectors):
        if vector.shape != ():
            raise ValueError(f"row {row} is a batch of shape {vector.shape}, not one count vector")
    arrays = [vector.vector() for vector in vectors]
    ordered = all(vector.labels is None for vector in vectors)
    dtype = coarsest([vector.dtype for vector in vectors])
    return flat(np.concatenate(arrays)), offsets_of(list(map(len, arrays))), dtype, ordered


def _from_nested(items: Sequence[Any], axis: int) -> Batch:
    """Three or more axes, which must be regular."""
    if all(isinstance(item, np.ndarray) for item in items):
        for item in items:
            check_numeric(item.dtype)
        return replace(
            from_array(np.ma.stack(items), axis), dtype=coarsest([i.dtype for i in items])
        )
    array = np.array(items, dtype=object)
    if array.ndim < 3:
        raise ValueError("counts nested three deep must be regular: pass a flat list of vectors")
    return _from_ndarray(array, axis)


def _from_sparse(matrix: Any, axis: int) -> Batch:
    check_numeric(matrix.dtype)
    axis = check_axis(axis, matrix.ndim)
    shape = matrix.shape[:axis] + matrix.shape[axis + 1 :]
    if matrix.ndim > 2:
        raise ValueError(f"a sparse batch has two axes, not {matrix.ndim}: reshape it")
    if matrix.ndim == 1:
        matrix = matrix.reshape(1, -1)
    elif axis == 0:
        matrix = matrix.T
    dtype = matrix.dtype
    if matrix.format != "csr" or not matrix.has_canonical_format:
        # Entries stored twice add up, and must not wrap around in a narrow type.
        matrix = matrix.tocoo(copy=False)
        parts = (readable(matrix.data).astype(np.float64), (matrix.row, matrix.col))
        matrix = type(matrix)(parts, shape=matrix.shape).tocsr()
    offsets, positions = index_array(matrix.indptr), index_array(matrix.indices)
    rows = Rows(flat(matrix.data), offsets, positions, matrix.shape[1])
    return Batch(shape, lambda: [rows], dtype)
