"""``lrid paper``: the experiments of the paper that introduced LRID."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from lrid._base.runtime import thread_count
from lrid._cli.arguments import positive
from lrid._paper.settings import StudySettings
from lrid._report.messages import FAILED, UsageError

_PACKAGE_OF_MODULE = {
    "joblib": "joblib",
    "matplotlib": "matplotlib",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "threadpoolctl": "threadpoolctl",
}
_MAX_SPLITS = 1000

_EXAMPLES = """\
examples:
  lrid paper simulated                    Table 1 for LDA, in about a minute
  lrid paper simulated --classifier both  all of Table 1
  lrid paper real data/ --out results/    Tables 2 and 3 for your own data sets

An interrupted run resumes when you repeat its command."""


def add_parser(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "paper",
        help="rerun the paper's experiments",
        description="Test how closely IR, ID and LRID follow a classifier's F1, as Zhu et al.\n"
        "(2018) did. It needs scikit-learn and matplotlib.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    studies = parser.add_subparsers(title="studies", metavar="STUDY", required=True)

    def add_study(name: str, summary: str) -> argparse.ArgumentParser:
        return studies.add_parser(
            name,
            help=summary,
            description=f"The study of {summary}.",
            epilog=_EXAMPLES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    simulated = add_study("simulated", "ten Gaussian classes: Table 1 and Figures 1 to 3")
    simulated.add_argument(
        "--means",
        choices=["shuffled", "listed"],
        default="shuffled",
        help="give the classes their means at random (default) or in the printed order",
    )
    _add_shared_options(simulated)
    simulated.set_defaults(run=_run_simulated)

    real = add_study("real", "a folder of data files: Tables 2 and 3")
    real.add_argument("folder", type=Path, metavar="FOLDER", help="holds one file a data set")
    real.add_argument(
        "--target",
        metavar="COLUMN",
        help="the label column of every file, by name or position (default: as in lrid score)",
    )
    _add_shared_options(real)
    real.set_defaults(run=_run_real)


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--classifier",
        choices=["lda", "svm", "both"],
        default="lda",
        help="default: lda; the SVM is far slower",
    )
    parser.add_argument(
        "--splits",
        type=_whole_number(1, _MAX_SPLITS),
        default=20,
        metavar="N",
        help="random 70/30 splits of each data set (default: %(default)s)",
    )
    parser.add_argument(
        "--seed",
        type=_whole_number(0, 2**63 - 1),
        default=0,
        metavar="N",
        help="decides every random draw (default: %(default)s)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("lrid-paper"),
        metavar="FOLDER",
        help="for the tables, figures and stored fits (default: %(default)s)",
    )
    parser.add_argument(
        "--threads",
        type=positive,
        metavar="N",
        help="fits to run at once (default: one for each core)",
    )


def _whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return parse


def _run_simulated(arguments: argparse.Namespace) -> int:
    _require_extra()
    from lrid._paper import simulated

    simulated.run(_settings(arguments), arguments.means)
    return 0


def _run_real(arguments: argparse.Namespace) -> int:
    folder = arguments.folder
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; give the one that holds the data files")
    if arguments.out.resolve() == folder.resolve():
        raise UsageError(f"--out {arguments.out} is the data folder; give the results their own")
    _require_extra()
    from lrid._paper import real

    return 0 if real.run(_settings(arguments), folder, arguments.target) else FAILED


def _require_extra() -> None:
    if missing := [name for module, name in _PACKAGE_OF_MODULE.items() if not find_spec(module)]:
        raise ImportError(f"lrid paper needs {', '.join(missing)}: pip install {' '.join(missing)}")


def _settings(arguments: argparse.Namespace) -> StudySettings:
    if arguments.out.exists() and not arguments.out.is_dir():
        raise UsageError(f"--out {arguments.out} is a file; give a folder")
    return StudySettings(
        classifiers=("lda", "svm") if arguments.classifier == "both" else (arguments.classifier,),
        splits=arguments.splits,
        seed=arguments.seed,
        out=arguments.out,
        threads=thread_count(arguments.threads),
    )
