"""Zip archives and workbooks, as zipfile and openpyxl write them."""

import gzip
import io
import random
import struct
import zipfile
import zlib

import numpy as np
import openpyxl
import polars as pl
import pytest
from openpyxl.worksheet.table import Table

import lrid
from file_helpers import CLEAN, HEADER, PETS, ROWS, result, run, save
from lrid._collection.features import read_table

LABELS = [row[-1] for row in ROWS]
SHEET = "xl/worksheets/sheet1.xml"


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    """A member is its content, or a list of the pieces of that."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, content in members.items():
            with archive.open(name, "w") as member:
                for piece in content if isinstance(content, list) else [content]:
                    member.write(piece.encode() if isinstance(piece, str) else piece)
    return file.getvalue()


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(rows=(HEADER, *ROWS), table=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if table:
        book.active.add_table(table)
    return written(book.save)


def patched(content, listed_at, value):
    """With other bytes in the directory's entry for the last member."""
    at = content.rindex(b"PK\1\2") + listed_at
    return content[:at] + value + content[at + len(value) :]


def rows_of(path, **options):
    rows = lrid.score_files(path, counts=True, **options).rows(named=True)
    return {
        row["dataset"].removeprefix(f"{path}/"): row["error"]
        or dict(zip(row["classes"], row["counts"], strict=True))
        for row in rows
    }


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
)
def test_each_data_file_is_a_row(method, tmp_path):
    data = {
        "docProps/é.csv": CLEAN,
        "b.csv.gz": gzip.compress(CLEAN.encode()),
        "c.parquet": written(pl.DataFrame({"label": LABELS}).write_parquet),
        "d.xlsx": workbook(),
        "e.npz": written(lambda file: np.savez(file, y=LABELS)),
        "y.npy": written(lambda file: np.save(file, LABELS)),
    }
    others = {"README.md": "Pets", "sub/": "", "__MACOSX/._a.csv": "\0", "a.png": "x"}
    others["X.npy"] = written(lambda file: np.save(file, np.zeros((3, 3, 3))))
    rows = rows_of(save(tmp_path, zipped(data | others, method), "pets.zip"))
    assert list(rows.items()) == [(name, PETS) for name in sorted(data)]


def test_an_archive_of_one_table_is_that_table(tmp_path):
    content = zipped({"pets.csv": CLEAN})
    assert read_table(save(tmp_path, content)).labels.to_list() == LABELS
    done = run("score", "-", "--metrics", "ir", "--format", "csv", input=content)
    assert b"/pets.csv,species,3.0" in done.stdout


def test_a_workbook_is_known_by_what_it_lists(tmp_path):
    members = {"about.txt": "Pets"} | members_of(workbook())
    assert result(save(tmp_path, zipped(members), "a.zip"))["counts"] == PETS


@pytest.mark.parametrize(
    ("names", "error"),
    [
        (["mimetype", "content.xml"], ".ods"),
        (["[Content_Types].xml", "word/document.xml"], ".docx"),
        (["[Content_Types].xml", "xl/workbook.bin"], ".xlsb"),
        (["model/data.pkl", "model/version"], "PyTorch"),
        (["a.png"], "no data files"),
        ([], "no data files"),
    ],
)
def test_other_containers_are_refused_by_name(names, error, tmp_path):
    assert error in result(save(tmp_path, zipped(dict.fromkeys(names, "x"))))["error"]


def test_an_archive_without_data_is_skipped_in_a_folder(tmp_path):
    save(tmp_path, zipped({"a.png": "x"}), "pictures.zip")
    save(tmp_path, CLEAN)
    assert rows_of(tmp_path) == {"data.csv": PETS}


TWO = zipped({"a.csv": CLEAN, "b.csv": CLEAN}, zipfile.ZIP_STORED)
METHOD_AT = TWO.rindex(b"PK\3\4") + 8


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (patched(TWO, 8, b"\1"), "encrypted"),
        (patched(TWO[:METHOD_AT] + b"b" + TWO[METHOD_AT + 1 :], 10, b"b"), "PPMd"),
        (b"cow".join(TWO.rsplit(b"dog", 1)), "checksum"),
        (patched(TWO, 24, b"\5"), "size"),
        (zipped({"a.csv": CLEAN, "b.csv": TWO}), "a name that ends in .zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_member_fails_only_its_row(content, error, tmp_path):
    rows = rows_of(save(tmp_path, content, "a.zip"))
    assert rows["a.csv"] == PETS
    assert error in rows["b.csv"]


def test_a_name_in_a_code_page_has_its_unicode_beside_it(tmp_path):
    """As WinRAR and 7-Zip write it."""
    raw, name = "猫.csv".encode("gbk"), "猫.csv".encode()
    member = zipfile.ZipInfo("XX.csv")
    member.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(raw)) + name
    content = zipped({member: CLEAN}, zipfile.ZIP_STORED).replace(b"XX.csv", raw)
    assert rows_of(save(tmp_path, content, "a.zip")) == {"猫.csv": PETS}


def test_many_members_are_read(tmp_path):
    path = save(tmp_path, zipped({f"{nth}.csv": CLEAN for nth in range(5000)}), "a.zip")
    assert lrid.score_files(path)["ir"].to_list() == [3.0] * 5000


def test_the_limits_hold_for_the_whole_archive(tmp_path):
    assert "overlap" in result(save(tmp_path, patched(TWO, 42, bytes(4))))["error"]
    large = patched(TWO, 24, struct.pack("<I", 3 << 30))
    assert "limit of 2 GiB" in result(save(tmp_path, large))["error"]
    end = TWO.rindex(b"PK\5\6")
    record = struct.pack("<4sQ12x4Q", b"PK\6\6", 44, 10**6, 10**6, 0, 0)
    many = TWO[:end] + record + struct.pack("<4sIQI", b"PK\6\7", 0, end, 1) + TWO[end:]
    assert "limit of 500000 members" in result(save(tmp_path, many))["error"]


def test_packed_members_count_against_the_archive(tmp_path):
    packed = gzip.compress(b"x,class\n") + 1200 * gzip.compress((b"x" * 9997 + b",a\n") * 100)
    rows = rows_of(save(tmp_path, zipped({"a.gz": packed, "b.gz": packed}), "a.zip"), threads=1)
    assert rows["a.gz"] == {"a": 120_000}
    assert "limit of 2 GiB" in rows["b.gz"]


@pytest.mark.parametrize("whole", [zipped({"a.csv": CLEAN}), TWO, workbook()], ids=len)
def test_damage_never_gives_other_counts(whole, tmp_path, capfd):
    seeded = random.Random(0)
    for nth in range(800):
        content = bytearray(whole)
        content[seeded.randrange(4, len(whole))] ^= 1 << seeded.randrange(8)
        damaged = content if nth % 8 else whole[: seeded.randrange(4, len(whole))]
        save(tmp_path, damaged, f"{nth}.zip")
    scores = lrid.score_files(tmp_path, counts=True)
    assert {tuple(counts) for counts in scores["counts"].drop_nulls()} == {(1, 3, 2)}
    assert not scores["error"].str.contains("file's data|memory").any()
    assert capfd.readouterr().err == ""


def test_a_workbook_with_a_bad_checksum_is_an_error(tmp_path):
    content = zipped(members_of(workbook()), zipfile.ZIP_STORED)
    assert "checksum" in result(save(tmp_path, content.replace(b"dog", b"cat", 1)))["error"]


def test_the_totals_of_a_table_are_no_sample(tmp_path):
    rows = [HEADER, *ROWS, ["Herd", 75, 6]]
    table = Table(displayName="Pets", ref="A1:C8", totalsRowCount=1)
    assert result(save(tmp_path, workbook(rows, table)))["counts"] == PETS
    table = Table(displayName="Pets", ref="A1:C8")
    assert result(save(tmp_path, workbook(rows, table)))["n_samples"] == 7


@pytest.mark.parametrize("piece", [b"x" * 10**6, (b"x" * 986 + b"</t></r><r><t>") * 1000], ids=len)
def test_a_huge_cell_is_refused(piece, tmp_path):
    start = b'<worksheet><sheetData><row><c t="inlineStr"><is><r><t>'
    end = b"</t></r></is></c></row></sheetData></worksheet>"
    content = zipped(members_of(workbook()) | {SHEET: [start, *[piece] * 140, end]})
    assert "a cell of the workbook is over the limit" in result(save(tmp_path, content))["error"]
