import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.servers.fixtures"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    database=None,
    max_examples=60,
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public test data."""
    if not os.environ.get("THEMETAG_DATA"):
        pytest.skip("THEMETAG_DATA does not name the folder of public test data")
    return Path(os.environ["THEMETAG_DATA"]).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has every part installed, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[-1]}"
    return report
