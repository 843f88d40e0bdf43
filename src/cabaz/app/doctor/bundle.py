"""Saves the doctor's findings and the captured pages, without personal data, for a bug report."""

import json
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import cabaz
from cabaz.app.credentials import find_credentials
from cabaz.app.doctor.findings import Finding
from cabaz.app.doctor.guard import denied_requests
from cabaz.app.settings import Settings, private_folder
from cabaz.auchan.scrub import HIDDEN, scrub_page, scrub_text
from cabaz.grocery.values import BadInput
from cabaz.messages import Voice

FORMAT = 1


def save_bundle(settings: Settings, findings: list[Finding]) -> Path:
    """Write the report and return its path. Screenshots cannot be scrubbed, so they stay out."""
    path = private_folder(settings.folder) / "doctor-report.zip"
    try:
        path.touch(0o600)
        with ZipFile(path, "w", ZIP_DEFLATED) as bundle:
            bundle.writestr("doctor.json", _summary(settings, findings))
            for capture in sorted(settings.shop_folder.glob("captures/*.html")):
                page = capture.read_text("utf-8", errors="replace")
                bundle.writestr(f"captures/{capture.name}", scrub_page(page))
    except OSError as error:
        raise BadInput("doctor.not_saved", path=str(path), cause=error.strerror or "") from None
    return path


def _summary(settings: Settings, findings: list[Finding]) -> str:
    folders = (settings.folder, settings.home, Path.home())
    known = [*(find_credentials(settings) or ()), settings.database_url or ""]

    def without_the_person(finding: Finding) -> dict[str, object]:
        english = Voice("en")
        detail = finding.in_words(english)
        for folder in folders:
            detail = detail.replace(str(folder), HIDDEN)
        return finding.document(english) | {"detail": scrub_text(detail, known)}

    summary = {
        "format": FORMAT,
        "made_on": datetime.now(UTC).date().isoformat(),
        "cabaz": cabaz.__version__,
        "python": platform.python_version(),
        "playwright": version("playwright"),
        "system": platform.platform(),
        "checks": [without_the_person(finding) for finding in findings],
        "denied": [denial.model_dump(mode="json") for denial in denied_requests(settings)],
    }
    return json.dumps(summary, indent=2, ensure_ascii=False)
