"""How fast `gpsr` reads a table, for each way of saving one. Usage: python bench/reading.py [GPSR]"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROWS = 20_000
COPIES = 60
ROUNDS = 3


class Form(NamedTuple):
    number: Callable[[float], str] = "{:.6f}".format
    separator: str = ","
    encoding: str = "ascii"
    label: str = ""
    """Of each row, in a column of its own."""


FORMS = {
    "Plain": Form(),
    "Decimal commas": Form(lambda value: f"{value:.6f}".replace(".", ","), ";"),
    "Aligned": Form("{:14.6f}".format, " "),
    "Quoted": Form('"{:.6f}"'.format),
    "Three digits": Form(lambda value: f"{value / 100:.1f}"),
    "With a column of IDs": Form(label="S12345,"),
    "With a column of dates that is no input": Form(label="2024-03-04 12:00:00,"),
    "UTF-8 with a mark": Form(encoding="utf-8-sig"),
    "UTF-16": Form(encoding="utf-16"),
    "Fortran's exponents": Form(lambda value: f"{value:14.7E}".replace("E", "D"), " "),
    "Percent": Form("{:.2f}%".format),
    "Currency and thousands": Form('"${:,.2f}"'.format),
}


def seconds_to_read(gpsr: str, path: Path) -> float:
    """A target that is no column ends the run once the whole table is read."""
    start = time.perf_counter()
    done = subprocess.run([gpsr, "run", path, "--target", "absent"], capture_output=True, text=True, check=False)
    if "there is no column" not in done.stderr:
        sys.exit(done.stderr)
    return time.perf_counter() - start


def main() -> None:
    gpsr = sys.argv[1] if len(sys.argv) > 1 else "build/release/bin/gpsr"
    table = np.random.default_rng(1).uniform(1, 2000, (ROWS, 4))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, form in FORMS.items():
            header = ("id," if form.label else "") + form.separator.join("abcy") + "\n"
            rows = "".join(form.label + form.separator.join(map(form.number, row)) + "\n" for row in table)
            path.write_text(header + rows * COPIES, form.encoding)
            seconds = min(seconds_to_read(gpsr, path) for _ in range(ROUNDS))
            print(f"| {name} | {path.stat().st_size / 1e6 / seconds:.0f} |")


if __name__ == "__main__":
    main()
