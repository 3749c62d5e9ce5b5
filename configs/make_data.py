#!/usr/bin/env python3
"""Write the example data under configs/data/. Every run gives the same files."""

import math
import random
import sys
from collections.abc import Iterator
from pathlib import Path

Row = tuple[float | str, ...]


def pendulum(rng: random.Random) -> Iterator[Row]:
    """The period of a pendulum at small angles. Its mass plays no part."""
    for _ in range(100):
        length = round(rng.uniform(0.1, 3), 3)
        gravity = round(rng.uniform(1.6, 25), 2)
        mass = round(rng.uniform(0.05, 2), 3)
        yield length, gravity, mass, 2 * math.pi * math.sqrt(length / gravity)


def damped() -> Iterator[Row]:
    """A mass on a spring with friction, let go from 2.5."""
    for step in range(160):
        t = step / 20
        yield t, 2.5 * math.exp(-0.35 * t) * math.cos(3.2 * t)


def drag(rng: random.Random) -> Iterator[Row]:
    """The drag on a sphere, read by a gauge with noise of 0.02 N. The humidity plays no part."""
    for _ in range(300):
        speed = round(rng.uniform(2, 30), 2)
        radius = round(rng.uniform(0.02, 0.1), 4)
        density = round(rng.uniform(0.8, 1.4), 3)
        humidity = round(rng.uniform(20, 90), 1)
        force = 0.5 * 0.47 * density * speed**2 * math.pi * radius**2
        yield speed, radius, density, humidity, round(force + rng.gauss(0, 0.02), 4)


def outflow(rng: random.Random) -> Iterator[str]:
    """The tutorial's file: a tank that drains through a hole, as a logger in Europe saves it. The meter errs by 1%."""
    yield from ("Tank rig, outflow test", "Meter;FM-200", "", "clock;level;bore;flow", "hh:mm;m;mm;l/s")
    for minute in range(120):
        level = round(rng.uniform(0.1, 2.5), 3)
        bore = rng.choice([6, 8, 10, 12, 16, 20, 25])
        flow = 0.61 * math.pi / 4 * bore**2 * math.sqrt(2 * 9.81 * level) / 1000 * rng.gauss(1, 0.01)
        reading = "n/a" if minute == 41 else f"{flow:.4f}"
        yield f"{9 + minute // 60:02}:{minute % 60:02};{level:.3f};{bore};{reading}".replace(".", ",")


def uptake(rng: random.Random) -> Iterator[Row]:
    """The tutorial's table with error bars: a rate that saturates. The sixth reading has lost its decimal point."""
    for row, concentration in enumerate([0.2, 0.4, 0.7, 1, 1.5, 2, 3, 4, 6, 8, 11, 15, 20, 26]):
        rate = 8.4 * concentration / (concentration + 2.9)
        error = round(0.05 + 0.02 * rate, 2)
        reading = round(rng.gauss(rate, error), 2)
        yield concentration, round(100 * reading) if row == 5 else reading, error


def batches(rng: random.Random) -> Iterator[Row]:
    """Five batches of a dye start at different levels, and fade at one rate."""
    for batch, start in zip("ABCDE", [4.2, 1.6, 7.5, 2.9, 5.8], strict=True):
        for hours in range(0, 50, 5):
            yield batch, hours, round(rng.gauss(start * math.exp(-0.045 * hours), 0.03), 3)


def trial(rng: random.Random) -> Iterator[Row]:
    """Whether a patient responds. The log-odds follow the dose for each kilogram."""
    for _ in range(600):
        dose, weight = round(rng.uniform(10, 400)), round(rng.uniform(15, 110))
        yield dose, weight, "yes" if rng.random() < 1 / (1 + math.exp(4 - 1.3 * dose / weight)) else "no"


def counter(rng: random.Random) -> Iterator[Row]:
    """The clicks in a second beside a source that decays."""
    for minutes in range(120):
        rate, clicks, seconds = 60 * math.exp(-0.05 * minutes), -1, 0.0
        while seconds < 1:
            clicks, seconds = clicks + 1, seconds + rng.expovariate(rate)
        yield minutes, clicks


def fares(rng: random.Random) -> Iterator[Row]:
    """A fare by distance, with a surcharge past 12 km."""
    for _ in range(150):
        km = round(rng.uniform(1, 30), 1)
        yield km, round(3 + 1.4 * km + 5 * (km > 12.05), 2)


def write(path: Path, header: str, rows: Iterator[Row]) -> None:
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main(folder: Path) -> None:
    write(folder / "pendulum.csv", "length,gravity,mass,period", pendulum(random.Random(1)))
    write(folder / "damped.csv", "t,x", damped())
    write(folder / "drag.csv", "speed,radius,density,humidity,force", drag(random.Random(2)))
    write(folder / "uptake.csv", "concentration,rate,error", uptake(random.Random(4)))
    write(folder / "batches.csv", "batch,hours,level", batches(random.Random(5)))
    write(folder / "trial.csv", "dose,weight,responds", trial(random.Random(6)))
    write(folder / "counter.csv", "minutes,clicks", counter(random.Random(7)))
    write(folder / "fares.csv", "km,fare", fares(random.Random(8)))
    (folder / "outflow.csv").write_text("\n".join(outflow(random.Random(3))) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "data")
