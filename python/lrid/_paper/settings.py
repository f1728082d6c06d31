"""What the user chose for a run."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StudySettings:
    classifiers: tuple[str, ...]
    splits: int
    seed: int
    out: Path
    threads: int
