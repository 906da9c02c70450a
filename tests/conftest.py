import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def wide_terminal(monkeypatch):
    """Tables wrap to the terminal, so their lines would otherwise depend on the window of the test run."""
    monkeypatch.setenv("COLUMNS", "160")
