from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets beside the checkout, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "uci").is_dir():
        pytest.skip("needs the public data sets in ../shared")
    return folder
