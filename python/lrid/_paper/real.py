"""The study of real data (section 3.2), over any folder of data files: Tables 2 and 3."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lrid._collection.features import read_table
from lrid._collection.finding import find_files
from lrid._difficulty.separability import separability_index
from lrid._paper import figures, printed, store
from lrid._paper.correlations import MIN_DATASETS, as_paper_table, correlate, score_datasets
from lrid._paper.dataset import Samples
from lrid._paper.encoding import encode
from lrid._paper.fitting import mean_f1
from lrid._paper.report import Artifact, beside_lrid, comparison, run_record, write_outputs
from lrid._paper.settings import StudySettings
from lrid._report.messages import say
from lrid._report.safe_text import for_terminal
from lrid._report.terminal.progress import progress_bar

_OUTPUT_NAME = re.compile(
    r"table[123]\.csv|(real|simulated)_(scores\.csv|correlations\.csv|run\.json)"
    rf"|{store.FILE_NAME}(-journal)?"
)


@dataclass(frozen=True)
class Source:
    """How a data set came from its file."""

    target: str
    note: str


def run(settings: StudySettings, folder: Path, target: str | None) -> bool:
    """Run the study, and return whether every file could be used."""
    sources, left_out = _read_folder(folder, target)
    _require_enough(len(sources), folder)
    f1, failures = mean_f1(list(sources), settings)
    for dataset, reason in failures.items():
        _leave_out(dataset.name, reason, left_out)
        del sources[dataset]
    _require_enough(len(sources), folder)

    datasets = list(sources)
    scores = score_datasets(datasets, f1).select(
        pl.Series("dataset", [dataset.name for dataset in datasets]), pl.all()
    )
    correlations = pl.concat(
        correlate(scores, classifier, settings.seed).select(
            pl.lit(classifier).alias("classifier"), pl.all()
        )
        for classifier in settings.classifiers
    )
    table = as_paper_table(correlations)
    outputs: dict[str, Artifact] = {
        "table2.csv": _describe(sources, scores),
        "table3.csv": table,
        "real_f1.png": figures.f1_by_predictor(scores, settings.classifiers),
        "real_scores.csv": scores,
        "real_correlations.csv": correlations,
        "real_run.json": run_record(settings, target=target, left_out=left_out),
    }
    write_outputs(outputs, settings)

    print(f"Table 3: correlation with F1 over {len(datasets):,} data sets")
    print("The paper's values are for its own 20 UCI data sets.")
    print(comparison(table, printed.TABLE_3))
    print(beside_lrid(correlations))
    return not left_out


def _read_folder(folder: Path, target: str | None) -> tuple[dict[Samples, Source], dict[str, str]]:
    """Return the usable data sets, and the reason for each file that is left out."""
    # A folder without data is itself listed.
    paths = [p for p in map(Path, find_files([folder])) if p != folder and not _is_output(p)]
    sources: dict[Samples, Source] = {}
    left_out: dict[str, str] = {}
    first_name: dict[str, str] = {}
    for path in paths:
        name = for_terminal(path.relative_to(folder).as_posix())
        try:
            table = read_table(path, target)
            dataset, notes = encode(name, table.labels, table.features)
        except (ValueError, OSError) as error:
            _leave_out(name, str(error), left_out)
        else:
            if first_name.setdefault(dataset.digest, name) != name:
                notes.append(f"same data as {first_name[dataset.digest]}, so it counts twice")
            sources[dataset] = Source(table.target, "; ".join(notes))
            for note in notes:
                say(f"{name}: {note}")
    return sources, left_out


def _is_output(path: Path) -> bool:
    """An earlier run's tables, in an output folder that lies among the data, are not data."""
    return bool(_OUTPUT_NAME.fullmatch(path.name)) and path.with_name(store.FILE_NAME).exists()


def _leave_out(name: str, reason: str, left_out: dict[str, str]) -> None:
    say(f"left out {name}: {reason}")
    left_out[name] = reason


def _require_enough(n_datasets: int, folder: Path) -> None:
    if n_datasets < MIN_DATASETS:
        raise ValueError(
            f"a correlation needs {MIN_DATASETS} usable data sets or more, and {folder} has "
            f"{n_datasets}; add some, or mend those left out"
        )


def _describe(sources: dict[Samples, Source], scores: pl.DataFrame) -> pl.DataFrame:
    """Table 2."""
    separability = []
    with progress_bar("Separability", len(sources)) as advance:
        for dataset in sources:
            separability.append(separability_index(dataset.features, dataset.labels))
            advance(1)
    counts = [" ".join(map(str, sorted(dataset.counts, reverse=True))) for dataset in sources]
    return scores.select(
        "dataset",
        pl.Series("target", [source.target for source in sources.values()]),
        "n_classes",
        "n_minority",
        pl.Series("separability", separability),
        pl.Series("counts", counts),
        pl.Series("note", [source.note or None for source in sources.values()], pl.String),
    )
