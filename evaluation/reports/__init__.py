"""What `--out` writes beside the journal: a CSV of deals, a JSON summary and an HTML page."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from easthaven_env.internal import write_atomically
from easthaven_evaluation.reports.spreadsheet import write_csv
from easthaven_evaluation.results import Results, Study

FORMAT = 1  # of the summary and the CSV beside it
FILES = CSV, SUMMARY, PAGE = "results.csv", "summary.json", "report.html"


def write_all(folder: Path, results: Results | Study, settings: dict[str, Any]) -> None:
    """`settings` are the journal's, and say which code and files gave the results."""
    from easthaven_evaluation.reports.page import render_page  # matplotlib is slow to import

    summary = {
        "format": FORMAT,
        **results.to_dict(),
        "rule_fields": asdict(results.rules),
        "versions": settings.get("versions", {}),
        "code_sha256": settings.get("code", ""),
        "agent_files": settings.get("files", []),
    }
    write_csv(folder / CSV, results)
    write_atomically(folder / SUMMARY, json.dumps(summary, indent=2) + "\n")
    write_atomically(folder / PAGE, render_page(results, summary, settings.get("curves", {})))
