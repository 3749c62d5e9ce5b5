"""Searches for long laws freely, with their outer form as a template, and with that but no side searches.

A run counts if its pick predicts rows beyond the data to 1e-6 of the law's deviation. The laws are model-written.
"""

import argparse
import json
import os
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy import cos, exp, log, sin, sqrt, tanh
from numpy.typing import NDArray

from search_peers import output_of
from solver_peers import print_table

Column = NDArray[np.float64]

LAWS: dict[str, Callable[[Column, Column, Column, Column], Column]] = {
    "F(a, b) + G(c, d)": lambda a, b, c, d: a * exp(-0.7 * b) + cos(1.4 * a) + sqrt(c + 2.2 * d) / (c + 0.6),
    "F(a)*G(b) + H(c, d)": lambda a, b, c, d: sin(2.1 * a) * b / (b + 1.3) + 0.8 * log(c * d + 0.5),
    "F(a, b)/(1 + G(c, d))": lambda a, b, c, d: (a * a + 1.6 * sin(b)) / (1 + 0.4 * c * exp(-0.3 * d)),
    "F(a)*exp(-G(b, c)) + H(d)": lambda a, b, c, d: (a + cos(1.8 * a)) * exp(-0.5 * b / c) + 1.2 * tanh(0.6 * d),
    "sqrt(F(a, b)**2 + G(c, d)**2)": lambda a, b, c, d: sqrt((1.5 * a - 0.9 / b) ** 2 + (c * sin(0.8 * d)) ** 2),
    "F(a, b) + G(b, c) + H(d)": lambda a, b, c, d: (
        a * cos(1.9 * b) / (a + 0.8) + sqrt(b * b + 1.7 * c) * exp(-0.3 * c) + log(d + 0.4) / (d + 1.1)
    ),
    "F(a, b)*G(c) + H(c, d)": lambda a, b, c, d: (
        (log(a + 1.2 * b) + 0.5 * a) * sin(1.6 * c + 0.3) + c * exp(-0.9 * d) / (c + d)
    ),
    "F(a)*G(b, c)/(1 + H(d))": lambda a, b, c, d: (
        (1.4 + sin(2.6 * a) / a) * (b * tanh(0.7 * c) + 2.1 / (b + c)) / (1 + 0.6 * d * cos(1.2 * d) ** 2)
    ),
    "F(a, b)*exp(-G(c)) + H(a, d)": lambda a, b, c, d: (
        (sqrt(a + 0.7) + cos(2.2 * b) / b) * exp(-c * c / (c + 1.5)) + 0.4 * a * log(1 + 2.5 * d / a)
    ),
    "(F(a, b) + G(c))*H(d)": lambda a, b, c, d: (
        (exp(-0.6 * a * b) * (a + 2.4) + sqrt(c) * sin(1.5 * c)) * (d / (d * d + 0.9) + 0.2 * d)
    ),
}


def write_rows(path: Path, template: str, inputs: Column) -> Column:
    target = LAWS[template](*inputs.T)
    np.savetxt(path, np.column_stack([inputs, target]), delimiter=",", header="a,b,c,d,y", comments="")
    return target


def seconds_to_law(program: Path, settings: list[str], task: tuple[str, int]) -> float | None:
    template, seed = task
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_rows(folder / "rows.csv", template, random.uniform(0.5, 3, (500, 4)))
        truth = write_rows(folder / "beyond.csv", template, random.uniform(3, 5, (50, 4)))
        keys = [f"--set={key.format(template)}" for key in (*settings, f"seed={seed}", "threads=1", "device=cpu")]
        output_of(program, "run", folder / "rows.csv", "--target=y", "--output", folder / "run", *keys)
        cells = output_of(program, "predict", folder / "run", folder / "beyond.csv").splitlines()[1:]
        errors = np.array([float(cell.strip('"') or "nan") for cell in cells]) - truth
        seconds: float = json.loads((folder / "run/result.json").read_text())["seconds"]
    return seconds if np.all(np.abs(errors) < 1e-6 * truth.std()) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[1] / "build/release/bin")
    parser.add_argument("--seconds", type=int, default=10, help="of each run")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    options = parser.parse_args()

    searches = {
        "Free": [],
        "Template": ["template={}"],
        "Template, no side searches": ["template={}", "experimental.side_searches=false"],
    }
    tasks = [(template, seed) for template in LAWS for seed in range(1, options.seeds + 1)]
    rows = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for name, keys in searches.items():
            search = partial(seconds_to_law, options.programs / "gpsr", [*keys, f"stop.seconds={options.seconds}"])
            times = [seconds for seconds in pool.map(search, tasks) if seconds is not None]
            rows.append([name, str(len(tasks)), str(len(times)), f"{statistics.median(times):.2f}" if times else ""])
    print_table(["Search", "Runs", "Found the law", "Median seconds when found"], rows)


if __name__ == "__main__":
    main()
