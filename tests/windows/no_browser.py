"""A pytest plugin for Wine, where no browser runs: a test that asks for one is skipped."""

import pytest

NO_BROWSER = (
    "No Chrome, Edge or Chromium was found",
    "Executable doesn't exist",
    "Connection closed while reading from the driver",  # Playwright's own program
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.failed and any(words in str(call.excinfo.value) for words in NO_BROWSER):
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, "needs a browser")
    return report
