"""Seeded files of ten measurements and a label."""

import io

import numpy as np
import polars as pl

LABELS = np.array(["setosa", "versicolor", "virginica", "other", "unknown"])
MILLION = 10**6


def table(rows, seed):
    random = np.random.default_rng(seed)
    columns = {f"x{n}": random.normal(size=rows).round(4) for n in range(10)}
    labels = random.choice(LABELS, rows, p=random.dirichlet(np.full(len(LABELS), 2)))
    return pl.DataFrame({**columns, "class": labels})


def encoded(frame, kind):
    content = io.BytesIO()
    getattr(frame, f"write_{kind.lower()}")(content)
    return content.getvalue()


def write_collection(root, kind, files, rows):
    """Files in ten folders, and the pattern for them. Some have the same content."""
    tables = [table(rows, seed) for seed in range(min(100, max(2 * MILLION // rows, 1)))]
    contents = [encoded(each, kind) for each in tables]
    for folder in range(10):
        (root / str(folder)).mkdir()
    for number in range(files):
        path = root / str(number % 10) / f"{number:05}.{kind.lower()}"
        path.write_bytes(contents[number // 10 % len(contents)])
    return str(root / "*" / f"*.{kind.lower()}"), tables[0].columns


def write_large(path, size, quote_style="necessary"):
    header, rows = table(100_000, 0).write_csv(quote_style=quote_style).encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        while file.tell() < size:
            file.write(rows)
