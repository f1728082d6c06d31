"""``lrid demo``: the paper's data sets ranked, then millions of vectors scored and timed."""

import time

import numpy as np

from lrid._api.measures import lrid, score
from lrid._base.measures import MEASURES
from lrid._base.runtime import build_info
from lrid._counts.ragged import Ragged, offsets_of
from lrid._report.text_table import TextColumn, table_lines

# The class sizes of the 20 UCI data sets in Table 2 of Zhu et al. (2018), with its misprints
# corrected from the data.
_SIZES = {
    "Yeast": "463 5 35 44 51 163 244 429 20 30",
    "Ecoli": "143 77 2 2 35 20 5 52",
    "Wine": "59 71 48",
    "Abalone": ("15 57 115 259 391 568 689 634 487 267 203 126 103 67 58 42 32 26 14 6 9 2 2"),
    "Auto mpg": "249 70 79",
    "Glass": "70 76 17 13 9 29",
    "Hayes-Roth": "51 51 30",
    "Pageblocks": "492 33 3 8 12",
    "Penbased": "780 779 780 719 780 720 720 778 719 719",
    "Shuttle": "34108 37 132 6748 2458 6 11",
    "Poker hand": "12493 10599 1206 513 93 54 36 6 5 5",
    "New thyroid": "150 35 30",
    "Contraceptive": "629 333 511",
    "Dermatology": "112 61 72 49 52 20",
    "Statlog": "26 22 21 25",
    "Zoo": "41 20 5 13 4 8 10",
    "Soybean": "10 10 10 17",
    "Wholesale": "77 47 316",
    "Leaf": (
        "12 10 10 8 12 8 10 11 14 13 16 12 13 12 10 12 11 13 9 12 11 12 12 12 11 11 11 11 11 10"
    ),
    "Lenses": "4 5 15",
}
DATASETS = {name: [int(size) for size in sizes.split()] for name, sizes in _SIZES.items()}
VECTORS = 5_000_000

_FORMATS = {
    "n_samples": ",",
    "n_classes": "d",
    "n_minority": "d",
    "ir": ",.1f",
    "id_tv": ".2f",
    "id_hellinger": ".2f",
    "lrid": ",.1f",
    "lrid_normalized": ".4f",
}


def run_demo() -> int:
    """Print it all, and return the exit status."""
    print("The 20 data sets of Zhu et al. (2018), the most imbalanced first\n")
    print(ranking())
    print(f"\nResampling {VECTORS:,} count vectors from them...", flush=True)
    batch = resampled(VECTORS)
    seconds = min(_seconds_to_score(batch) for _ in range(3))
    info = build_info()
    print(
        f"LRID of them all in {seconds * 1e3:,.0f} ms: {seconds / len(batch) * 1e9:.1f} ns a vector"
        f" of {len(batch.values) / len(batch):.1f} classes on average (best of 3)\n"
        f"Instruction set: {info['simd']}. Threads: {info['threads']}."
    )
    return 0


def ranking() -> str:
    """The data sets as a table, by normalised LRID."""
    scores, names = score(list(DATASETS.values()), _FORMATS), list(DATASETS)
    order = np.argsort(-scores["lrid_normalized"])
    columns = [TextColumn("data set", [names[row] for row in order])]
    for name, style in _FORMATS.items():
        cells = [format(value, style) for value in scores[name][order]]
        columns.append(TextColumn(MEASURES[name].heading, cells, is_number=True))
    return "\n".join(table_lines(columns, gap=1))


def resampled(vectors: int) -> Ragged:
    """As many bootstrap samples of each data set as make up this many vectors."""
    rng = np.random.default_rng(0)
    each = vectors // len(DATASETS)
    draws = [
        rng.multinomial(sum(sizes), np.divide(sizes, sum(sizes)), each).astype(np.int32).ravel()
        for sizes in DATASETS.values()
    ]
    lengths = np.repeat([len(sizes) for sizes in DATASETS.values()], each)
    return Ragged(np.concatenate(draws), offsets_of(lengths))


def _seconds_to_score(batch: Ragged) -> float:
    start = time.perf_counter()
    lrid(batch)
    return time.perf_counter() - start
