"""How the runners of all languages print and store a comparison with a real GPU."""

import json
import statistics
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def write_rows(path: Path, rows: dict[str, Row]) -> None:
    lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def print_row(name: str, row: Row, gpu: str, measured_ns: int, note: str = "") -> None:
    print(
        f"{name:36} {'ok' if row['right'] else 'WRONG':5} {row['ns']:12} ns, {gpu} {measured_ns:8} ns "
        f"{row['error']:+9.1%}   {note}host {row['host_seconds']:7.3f} s",
        flush=True,
    )


def conclude(rows: dict[str, Row], path: Path | None, max_error: float | None) -> int:
    """Writes the rows if a path is given, prints their summary, and returns the exit status."""
    if path:
        write_rows(path, rows)
    wrong = sum(not row["right"] for row in rows.values())
    errors = [100 * abs(row["error"]) for row in rows.values()]
    mean = statistics.mean(errors)
    print(
        f"{len(rows) - wrong} of {len(rows)} right; mean error {mean:.1f}%, worst {max(errors):.1f}%; "
        f"host time {sum(row['host_seconds'] for row in rows.values()):.2f} s"
    )
    return int(wrong > 0 or (max_error is not None and mean > max_error))
