"""One bad file costs its own row, and a valid one is never called damaged."""

import datetime as dt
import io
import multiprocessing
import os
import random
import sys
import uuid

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lrid
from file_helpers import CLEAN, PETS, capped, result, run, save

LABELS = ["cat", "dog", "cat", "bird", "cat", "dog"]
TABLE = pa.table(
    {
        "tags": [[n, n] for n in range(120)],
        "site": pa.array(["north", "a longer name of a site", None] * 40).dictionary_encode(),
        "n": range(120),
        "class": LABELS * 20,
    }
)


def parquet(table, **options):
    file = io.BytesIO()
    pq.write_table(table, file, **options)
    return file.getvalue()


def ipc(batches, new=pa.ipc.new_stream, **options):
    file = io.BytesIO()
    with new(file, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write(batch)
    return file.getvalue()


def by_polars(write, **options):
    file = io.BytesIO()
    getattr(pl.from_arrow(TABLE), write)(file, **options)
    return file.getvalue()


WHOLE = {
    "snappy": parquet(TABLE, row_group_size=50),
    "plain": parquet(TABLE, compression=None, use_dictionary=False),
    "deltas": parquet(
        TABLE,
        compression=None,
        use_dictionary=False,
        data_page_version="2.0",
        column_encoding={"class": "DELTA_BYTE_ARRAY", "n": "DELTA_BINARY_PACKED"},
    ),
    "gzip": parquet(TABLE, compression="gzip", store_schema=False),
    "brotli": parquet(TABLE, compression="brotli", store_schema=False),
    "lz4": parquet(TABLE, compression="lz4", store_schema=False),
    "polars": by_polars("write_parquet"),
    "stream": ipc(TABLE.to_batches(50)),
    "zstd file": ipc(TABLE.to_batches(50), pa.ipc.new_file, compression="zstd"),
    "polars lz4 file": by_polars("write_ipc", compression="lz4"),
}


def flipped(content, seeded):
    bit = seeded.randrange(8 * len(content))
    return content[: bit // 8] + bytes([content[bit // 8] ^ 1 << bit % 8]) + content[bit // 8 + 1 :]


@pytest.mark.parametrize("kind", WHOLE)
def test_each_way_to_store_a_table(kind, tmp_path):
    row = result(save(tmp_path, WHOLE[kind]))
    assert (row["counts"], row["note"]) == ({label: 20 * n for label, n in PETS.items()}, None)


def test_thousands_of_flipped_bits_end_no_run(tmp_path):
    seeded, files = random.Random(5), 6000
    for number in range(files):
        save(tmp_path, flipped(seeded.choice(list(WHOLE.values())), seeded), f"{number}.data")
    done = run("score", tmp_path, "--by", "site,n", "--metrics", "n_samples", "--format", "jsonl")
    assert done.returncode == 1
    assert b"panic" not in done.stderr + done.stdout
    scores = pl.read_ndjson(done.stdout, infer_schema_length=None)
    assert scores["dataset"].n_unique() == files
    assert (scores["error"].is_null() == scores["n_samples"].is_not_null()).all()


def test_a_flipped_bit_under_a_checksum_changes_no_count(tmp_path):
    whole = parquet(TABLE.select(["class"]), compression=None, write_page_checksum=True)
    start = whole.index(b"cat") - 4
    for bit in range(8 * start, 8 * (start + 22)):
        content = bytearray(whole)
        content[bit // 8] ^= 1 << bit % 8
        save(tmp_path, content, f"{bit}.parquet")
    assert lrid.score_files(tmp_path)["error"].str.contains("checksum").all(ignore_nulls=False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_parquet_name_that_is_not_utf8(tmp_path):
    save(tmp_path, parquet(pa.table({"class": LABELS})), os.fsdecode(b"caf\xe9.parquet"))
    assert result(tmp_path)["counts"] == PETS


NOON = dt.datetime(2020, 7, 2, 12, tzinfo=dt.UTC)


@pytest.mark.parametrize(
    ("column", "key"),
    [
        (pa.array([NOON], pa.timestamp("us", "+05:30")), "2020-07-02 17:30:00.000000+05:30"),
        (pa.array([NOON], pa.timestamp("ms", "Europe/Paris")), "2020-07-02 14:00:00.000+02:00"),
        (pa.array(pd.period_range("2020-07", periods=1, freq="M")), "2020-07"),
        (pa.array(pd.period_range("1969-12-31", periods=1, freq="D")), "1969-12-31"),
        (pa.array(pd.period_range("2020-07", periods=1, freq="Q")), "2020Q3"),
        (pa.array([2**64 - 1], pa.uint64()), str(2**64 - 1)),
        (pa.array([255], pa.uint8()), "255"),
        (pa.array([dt.time(3, 4, 5, 6000)]), "03:04:05.006"),
        (pa.array([None]), None),
    ],
    ids=str,
)
@pytest.mark.parametrize("write", [parquet, lambda table: ipc(table.to_batches())])
def test_any_type_may_be_a_key_or_lie_unread(column, key, write, tmp_path):
    path = save(tmp_path, write(pa.table({"when": column.take([0] * 6), "class": LABELS})))
    assert result(path)["counts"] == PETS
    assert result(path, by="when")["when"] == key


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([1e15, 1e16, 1.5e-6, 1e-5, -2.5, float("inf")]),
        pl.Series([0.1, 1e12, 1e13, 1e-7], dtype=pl.Float32),
        pl.Series(["1.50", "-0.05"]).cast(pl.Decimal(5, 2)),
        pl.Series([NOON.replace(tzinfo=None), dt.datetime(1900, 1, 1)], dtype=pl.Datetime("ns")),
        pl.Series([dt.timedelta(0), dt.timedelta(2, 3661, 5000), -dt.timedelta(1)]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_values_are_spelled_as_polars_spells_them(column, tmp_path):
    column.to_frame("class").write_parquet(tmp_path / "a.parquet")
    texts = column.dt.to_string() if column.dtype == pl.Duration else column.cast(pl.String)
    # Older releases of polars leave out an exponent's plus sign.
    texts = texts.str.replace(r"e(\d)", "e+$1")
    assert result(tmp_path)["counts"] == dict.fromkeys(texts, 1)


def test_binary_labels_are_not_trimmed(tmp_path):
    ids = [uuid.UUID(int=last).bytes for last in (9, 10, 32, 32)]
    row = result(save(tmp_path, parquet(pa.table({"class": pa.array(ids, pa.binary(16))}))))
    assert (list(row["counts"].values()), row["note"]) == ([1, 1, 2], None)


@pytest.mark.parametrize("deltas", [True, False])
def test_a_dictionary_that_grows_or_is_replaced(deltas, tmp_path):
    lists = [["cat", "dog"], ["cat", "dog", "bird"] if deltas else ["bird", "cat", "dog"]]
    parts = zip(lists, [LABELS[:3], LABELS[3:]], strict=True)
    columns = [pa.DictionaryArray.from_arrays(list(map(d.index, rows)), d) for d, rows in parts]
    batches = [pa.record_batch({"class": column}) for column in columns]
    assert result(save(tmp_path, ipc(batches, emit_dictionary_deltas=deltas)))["counts"] == PETS


def test_a_stream_may_end_without_its_marker(tmp_path):
    whole = ipc(pa.table({"class": LABELS}).to_batches(2))
    row = result(save(tmp_path, whole[:-8]))
    assert (row["counts"], "no end marker" in row["note"]) == (PETS, True)
    assert "more follows its end marker" in result(save(tmp_path, whole + whole))["error"]


def counts_in(folder, results):
    scores = lrid.score_files(folder, counts=True, by="n")
    results.put([scores["counts"].to_list()[0], scores["error"].null_count()])


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_does_not_hang(tmp_path):
    save(tmp_path, WHOLE["polars"], "a.parquet")
    save(tmp_path, CLEAN, "fails.csv")
    # The parent's query starts the threads that the child lacks.
    pl.from_arrow(TABLE).lazy().group_by("site").len().collect()
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=counts_in, args=(tmp_path, results), daemon=True)
    child.start()
    try:
        assert results.get(timeout=60) == [[0, 1, 0], 120]
    finally:
        child.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory")
def test_the_limit_on_the_bytes_of_parquet_labels(tmp_path):
    path, schema = tmp_path / "long.parquet", pa.schema([("class", pa.string())])
    with pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=False) as writer:
        for number in range(9):
            writer.write(pa.table([[str(number) * (64 << 20)]], schema))
    assert "or 512 MiB" in capped(f"print(lrid.score_files({str(path)!r})['error'][0])")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory")
def test_counts_are_listed_up_to_their_limit(tmp_path):
    path = save(tmp_path, "site,class\n" + "".join(f"{n},c{n}\n" for n in range(2**13)))
    scores = f"lrid.score_files({str(path)!r}, by='site', counts=True)"
    assert capped(f"last = {scores}.row(-1); print(len(last[-2]), sum(last[-1]))") == "8192 1\n"
