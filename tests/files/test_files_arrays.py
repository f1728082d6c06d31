"""NumPy and MATLAB files, as NumPy and SciPy write them."""

import gzip
import io
import pickle
import random
import struct
from collections import Counter

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import lrid
from file_helpers import CLEAN, result, run, save
from lrid._collection.features import read_table

RANDOM = np.random.default_rng(0)
Y = RANDOM.permutation(np.repeat([0, 1, 2], [30, 20, 10]))
COUNTS = {"0": 30, "1": 20, "2": 10}
WORDS = np.array(["cat", "héron", "x"])[Y]
WORD_COUNTS = {"cat": 30, "héron": 20, "x": 10}
X = RANDOM.normal(size=(60, 4))


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def npy(array):
    return written(np.save, array)


WRITERS = {
    "npz": lambda **arrays: written(np.savez, **arrays),
    "packed npz": lambda **arrays: written(np.savez_compressed, **arrays),
    "mat": lambda **arrays: written(scipy.io.savemat, arrays),
    "packed mat": lambda **arrays: written(
        scipy.io.savemat, arrays, do_compression=True, oned_as="column"
    ),
}


@pytest.fixture(params=WRITERS)
def bundle(request, tmp_path):
    return lambda **arrays: save(tmp_path, WRITERS[request.param](**arrays), "set.bin")


def by_value(row):
    assert row["error"] is None
    return {f"{float(label):g}": count for label, count in row["counts"].items()}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(60,), (60, 1), (1, 60)])
def test_a_vector_of_numbers_is_labels(order, kind, shape, tmp_path):
    row = result(save(tmp_path, npy(Y.astype(order + kind).reshape(shape)), "a.npy"))
    assert (by_value(row), row["note"]) == (COUNTS, None)


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        (WORDS, WORD_COUNTS),
        (WORDS.astype(">U9"), WORD_COUNTS),
        (np.char.encode(WORDS), WORD_COUNTS),
        (Y == 0, {"false": 30, "true": 30}),
        (Y - 1, {"-1": 30, "0": 20, "1": 10}),
    ],
)
def test_other_vectors_are_labels(labels, counts, tmp_path):
    assert result(save(tmp_path, npy(labels), "a.npy"))["counts"] == counts
    assert result(save(tmp_path, gzip.compress(npy(labels)), "a.npy.gz"))["counts"] == counts


def test_nan_is_missing(tmp_path):
    row = result(save(tmp_path, npy(np.append(Y, np.nan)), "a.npy"))
    assert (by_value(row), row["n_missing"]) == (COUNTS, 1)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("columns", [(X, Y), (Y, X)])
def test_a_matrix_is_a_table(order, columns, bundle, tmp_path):
    table = np.asarray(np.column_stack(columns), order=order)
    assert by_value(result(save(tmp_path, npy(table), "a.npy"))) == COUNTS
    assert by_value(result(bundle(data=table))) == COUNTS
    assert result(bundle(data=table), target=2)["n_classes"] == 60


def test_records_have_named_columns(tmp_path):
    kind = [("at", "M8[D]"), ("x", "f4", (4,)), ("label", "U5"), ("é", [("site", ">i2")])]
    records = np.zeros(60, np.dtype(kind, align=True))
    records["x"], records["label"], records["é"]["site"] = X, WORDS, Y
    path = save(tmp_path, npy(records), "a.npy")
    assert result(path)["counts"] == WORD_COUNTS
    assert result(path, target="é.site")["counts"] == COUNTS
    assert result(path, by="at")["at"].startswith("1970-01-01")
    assert read_table(path).features["x[2]"].to_list() == records["x"][:, 2].tolist()


@pytest.mark.parametrize("name", ["y", "Y", "labels", "gnd", "target", "trainY", "fine_labels"])
def test_the_labels_are_known_by_name(name, bundle):
    row = result(bundle(**{name: Y, "X": X, "fold": np.arange(60) % 5, "classes": np.arange(3)}))
    assert (row["target"], row["counts"], row["note"]) == (name, COUNTS, None)


def test_other_labels_are_named_in_a_note(bundle):
    path = bundle(x_test=X[:9], y_test=Y[:9], x_train=X, y_train=Y)
    row = result(path)
    assert (row["target"], row["counts"]) == ("y_train", COUNTS)
    assert "'y_test'" in row["note"]
    row = result(path, target="y_test")
    assert (row["n_samples"], row["note"]) == (9, None)
    assert "'x_test', 'y_test'" in result(path, target="z")["error"]


def test_unnamed_labels_are_a_guess(bundle):
    row = result(bundle(arr_0=X, arr_1=Y))
    assert row["counts"] == COUNTS
    assert "guessed" in row["note"]


def test_groups_come_from_an_array_of_equal_length(bundle):
    table = np.column_stack([X, np.arange(60) // 40])
    path = bundle(X=table, y=Y, site=np.arange(60) // 40, short=Y[:5])
    for key in ["site", "X[4]"]:
        assert lrid.score_files(path, by=key)["n_samples"].to_list() == [40, 20]
    assert "no column 'short'" in result(path, by="short")["error"]


@pytest.mark.parametrize(
    ("matrix", "note"),
    [
        (np.eye(3)[Y], "one-hot"),
        (np.eye(3, dtype="u1")[Y].T, "one-hot"),
        (2 * np.eye(3)[Y] - 1, "one-hot"),
        (0.7 * np.eye(3)[Y] + 0.1, "probabilities"),
    ],
)
def test_a_column_for_each_class_is_decoded(matrix, note, bundle):
    row = result(bundle(X=X, y=matrix))
    assert row["counts"] == COUNTS
    assert note in row["note"]


def test_other_matrices_of_labels_are_refused(bundle, tmp_path):
    assert result(save(tmp_path, npy(np.eye(3)[Y]), "a.npy"))["counts"] == COUNTS
    path = bundle(y=np.column_stack([Y, Y > 0]))
    assert "shape [60, 2]" in result(path)["error"]
    assert result(path, target="y[0]")["counts"] == COUNTS
    late = np.eye(3)[np.tile(Y, 50)]
    late[2500] = 1
    assert "row 2500 is neither" in result(bundle(y=late))["error"]


@pytest.mark.parametrize("features", [X, np.asfortranarray(X), X.T])
def test_x_is_the_features(features, bundle):
    table = read_table(bundle(X=features, y=Y, fold=np.arange(60)))
    assert table.labels.to_list() == Y.astype(str).tolist()
    assert np.array_equal(table.features.to_numpy(), X)


def test_many_blocks_are_read(bundle):
    labels = np.random.default_rng(1).integers(0, 5, 200_000)
    counts = {str(label): count for label, count in Counter(labels.tolist()).items()}
    assert result(bundle(y=labels))["counts"] == counts
    assert result(bundle(y=np.eye(5, dtype="u1")[labels]))["counts"] == counts


@pytest.mark.parametrize("kind", ["mat", "packed mat"])
@pytest.mark.parametrize("labels", [WORDS, WORDS.astype(object), WORDS.astype(object)[:, None]])
def test_matlab_text_is_read_beside_what_is_not(kind, labels, tmp_path):
    others = {"X": scipy.sparse.csc_matrix(X), "about": {"a": 1}, "parts": np.array([X, 1], object)}
    path = save(tmp_path, WRITERS[kind](**others, y=labels), "a.mat")
    assert result(path)["counts"] == WORD_COUNTS
    assert "sparse" in result(path, target="X")["error"]
    with pytest.raises(ValueError, match="sparse"):
        read_table(path)


def test_big_endian_matlab_is_read(tmp_path):
    def element(kind, data):
        return struct.pack(">II", kind, len(data)) + data + bytes(-len(data) % 8)

    start = element(6, struct.pack(">II", 6, 0)) + element(5, struct.pack(">II", 60, 1))
    body = start + b"\0\1\0\1y\0\0\0" + element(3, Y.astype(">i2").tobytes())
    path = save(tmp_path, b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI" + element(14, body))
    assert scipy.io.loadmat(path)["y"].ravel().tolist() == Y.tolist()
    assert result(path)["counts"] == COUNTS


def test_objects_are_never_unpickled(tmp_path):
    objects = WORDS.astype(object)
    for content in [npy(objects), WRITERS["npz"](X=X, y=objects)]:
        assert "object array" in result(save(tmp_path, content))["error"]
    assert result(save(tmp_path, WRITERS["npz"](names=objects, y=Y)))["counts"] == COUNTS


def test_arrays_without_labels_are_skipped_in_a_folder(tmp_path):
    unlabelled = [
        npy(RANDOM.integers(0, 255, (20, 8, 8), "u1")),
        npy(X),
        npy(X[:, 0]),
        npy(np.arange(100)),
        npy(np.array({"a": 1})),
        npy(RANDOM.integers(0, 100, (500, 3))),
        npy(np.ones((5000, 3))),
        WRITERS["npz"](w=X, b=np.zeros(4)),
        WRITERS["mat"](w=X, b=X[0]),
        WRITERS["mat"](model={"w": X}),
        WRITERS["mat"](graph=scipy.sparse.csc_matrix(X)),
        WRITERS["mat"](title="pets"),
        npy(np.unique(WORDS)),
        written(scipy.sparse.save_npz, scipy.sparse.csr_matrix(X)),
    ]
    paths = [save(tmp_path, content, f"{nth}.npy") for nth, content in enumerate(unlabelled)]
    save(tmp_path, CLEAN)
    assert lrid.score_files(tmp_path)["dataset"].to_list() == [str(tmp_path / "data.csv")]
    assert lrid.score_files(paths)["error"].null_count() == 0


@pytest.mark.parametrize("kind", ["npy", *WRITERS])
def test_damage_is_an_error_or_harmless(kind, tmp_path, capfd):
    labels = WORDS.astype(object) if kind == "mat" else Y
    whole = npy(labels) if kind == "npy" else WRITERS[kind](X=X[:, :1], y=labels)
    seeded = random.Random(0)
    for nth in range(600):
        content = bytearray(whole)
        content[seeded.randrange(len(whole))] ^= 1 << seeded.randrange(8)
        save(tmp_path, content, f"flip/{nth}.npz")
    for length in range(129, len(whole) - 8, 7):
        save(tmp_path, whole[:length], f"cut/{length}.npz")
    flips, cuts = (
        lrid.score_files(sorted((tmp_path / name).iterdir()), counts=True, target=target)
        for name, target in [("flip", None), ("cut", 0 if kind == "npy" else "y")]
    )
    assert cuts["error"].null_count() == 0
    assert not flips["error"].str.contains("file's data|memory").any()
    if kind not in ("npy", "mat"):
        scored = flips.filter(flips["error"].is_null() & flips["note"].is_null())
        assert {tuple(counts) for counts in scored["counts"]} == {(30, 20, 10)}
    assert capfd.readouterr().err == ""


def test_an_array_comes_from_a_pipe():
    for content in [npy(Y), WRITERS["packed npz"](y=Y), WRITERS["packed mat"](y=Y)]:
        done = run("score", "-", "--metrics", "ir", "--format", "csv", input=content)
        assert b",3.0," in done.stdout


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "MATLAB 7.3"),
        (written(scipy.io.savemat, {"y": Y}, format="4"), "MATLAB 4"),
        (b"CDF\1\0\0\0\0", "NetCDF"),
        *[(pickle.dumps({"y": Y}, protocol), "pickle") for protocol in range(6)],
        (gzip.compress(b"X\n\0\0\0\3"), ".rds"),
        (b"$FL2@(#) SPSS\0", "SPSS"),
        (b"<stata_dta><header>", "Stata"),
        (bytes(12) + b"\xc2\xea\x81\x60", "SAS"),
        (b"SQLite format 3\0", "SQLite"),
        (bytes(8) + b"DUCK", "DuckDB"),
        (b"Obj\1\0", "Avro"),
        (b"ORC\n\0", "ORC"),
        (b"FEA1\0", "Feather 1"),
        (b"PARE\0", "encrypted Parquet"),
        (bytes(8) + b"\x29\x03\x98\x07", "TFRecord"),
        (gzip.compress(b"\0\0\x08\1\0\0\0\2\1\2"), "IDX"),
        (struct.pack("<Q", 8) + b'{"a":{}}', "safetensors"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"Rar!\x1a\x07\0", "rar"),
        (b"\x04\x22\x4d\x18", "lz4"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_format_is_refused_by_name(content, name, tmp_path):
    assert name in result(save(tmp_path, content))["error"]


@pytest.mark.parametrize("start", ["ORC", "PARENT", "FEA1", "BMI", "x^2", "the_ftyp", "GIF89a"])
def test_text_is_not_taken_for_another_format(start, tmp_path):
    assert result(save(tmp_path, f"{start},class\n1,a\n2,b\n3,a\n"))["counts"] == {"a": 2, "b": 1}
