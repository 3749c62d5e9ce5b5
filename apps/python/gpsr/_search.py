"""One search, with its progress and its warnings."""

import json
import sys
from dataclasses import dataclass
from typing import Any

from . import _native
from ._columns import Table
from ._worker import run_stoppable


@dataclass
class Outcome:
    result: dict[str, Any]
    warnings: list[str]
    interruption: BaseException | None
    """What a signal handler raised to end the search, such as KeyboardInterrupt."""


class ProgressLog:
    """Prints ever more rarely, down to once a minute."""

    def __init__(self) -> None:
        self.next_seconds = 0.0
        self.generations = 0

    def __call__(self, generations: int, seconds: float, loss: float, complexity: int) -> None:
        is_next_target, self.generations = generations <= self.generations, generations
        if is_next_target or seconds >= self.next_seconds:
            self.next_seconds = seconds + min(max(seconds / 2, 1), 60)
            line = f"{seconds:.1f} s  generation {generations}  best loss {loss:.3e} at complexity {complexity}"
            print(line, file=sys.stderr)


def search(table: Table, config: str, verbose: bool) -> Outcome:
    log = ProgressLog() if verbose else None
    (text, warnings), interruption = run_stoppable(lambda stop: _native.search(table, config, stop, log))
    result = json.loads(text)
    return Outcome(result, warnings + result["warnings"], interruption)
