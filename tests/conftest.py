import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "agg"  # no windows, even where there is a screen


@pytest.fixture
def link():
    """Gives a file a second name. On Windows, a symbolic link takes a privilege."""
    return os.link if os.name == "nt" else os.symlink


@pytest.fixture(autouse=True, scope="session")
def private_kernel_cache(tmp_path_factory):
    os.environ["CURVEWRIGHT_CACHE"] = str(tmp_path_factory.mktemp("kernels"))


def pytest_runtest_setup(item):
    if os.name == "nt" and item.get_closest_marker("posix"):
        pytest.skip("It needs POSIX.")


def pytest_sessionfinish(session):
    """In CI the reference data are present, so a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
