"""The study of simulated data (section 3.1): Table 1 and Figures 1 to 3."""

from itertools import product

import polars as pl

from lrid._difficulty.separability import separability_index
from lrid._paper import figures, printed
from lrid._paper.correlations import as_paper_table, correlate, score_datasets
from lrid._paper.fitting import mean_f1
from lrid._paper.gaussians import MEANS, MINORITY_CLASSES, RATIOS, Simulation
from lrid._paper.report import Artifact, beside_lrid, comparison, run_record, write_outputs
from lrid._paper.settings import StudySettings


def run(settings: StudySettings, means: str) -> None:
    simulation = Simulation(settings.seed, shuffle_means=means == "shuffled")
    design = list(product(MEANS, MINORITY_CLASSES, RATIOS))
    datasets = [simulation.draw(*point) for point in design]
    f1, failures = mean_f1(datasets, settings)
    for dataset, reason in failures.items():
        raise ValueError(f"{dataset.name}: {reason}")

    scores = score_datasets(datasets, f1).select(
        pl.Series("separation", [separation for separation, _, _ in design]),
        pl.Series("r", [r for _, _, r in design]),
        pl.all(),
    )
    correlations = pl.concat(
        correlate(scores.filter(separation=separation), classifier, settings.seed).select(
            pl.lit(classifier).alias("classifier"), pl.lit(separation).alias("separation"), pl.all()
        )
        for classifier, separation in product(settings.classifiers, MEANS)
    )
    table = as_paper_table(correlations)
    balanced = {separation: simulation.draw(separation) for separation in MEANS}
    separability = {
        separation: separability_index(dataset.features, dataset.labels)
        for separation, dataset in balanced.items()
    }
    outputs: dict[str, Artifact] = {
        "table1.csv": table,
        "figure1.png": figures.balanced_data(balanced, separability),
        "figure2.png": figures.measures_by_ratio(scores),
        "figure3.png": figures.f1_by_ratio(scores, settings.classifiers),
        "simulated_scores.csv": scores,
        "simulated_correlations.csv": correlations,
        "simulated_run.json": run_record(settings, means=means),
    }
    write_outputs(outputs, settings)

    print(f"Table 1: correlation with F1 over {len(design) // len(MEANS)} simulated data sets")
    print(comparison(table, printed.TABLE_1))
    print(beside_lrid(correlations))
    print("\nSeparability index of the balanced data")
    for separation, index in separability.items():
        print(f"  {separation:24}{index:8.1%}   paper {printed.SEPARABILITY[separation]:.0%}")
