from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]
_Table = Sequence[tuple[str, _Array, str]]

version: str

class StopFlag:
    def set(self) -> None: ...

def search(
    table: _Table, config: str, stop: StopFlag, on_generation: Callable[[int, float, float, int], None] | None, /
) -> tuple[str, list[str]]:
    """The text of result.json, and the warnings that it lacks."""

def search_targets(
    table: _Table, config: str, stop: StopFlag, on_generation: Callable[[int, float, float, int], None] | None, /
) -> tuple[list[str], list[str]]:
    """The same with a result.json for each of the config's targets."""

def predict(result: str, table: _Table, complexity: int | None, out: _Array, /) -> str | None:
    """A warning, if some rows lie outside the data."""

def interval(
    result: str, table: _Table, complexity: int | None, level: float, lower: _Array, upper: _Array, /
) -> None: ...
def fit_one(
    table: _Table, config: str, formula: str, starts: Sequence[str], bounds: Sequence[str], per_group: Sequence[str], /
) -> tuple[str, str]:
    """The texts of result.json and of `gpsr fit --json`."""

def expression(result: str, complexity: int | None, /) -> str: ...
def latex(result: str, complexity: int | None, /) -> str: ...
def export(result: str, format: str, complexity: int | None, /) -> str: ...
def mathml(expression: str, variables: Sequence[tuple[str, str, str | None]], digits: int, /) -> str: ...

class FormulaBatch:
    def __init__(self, texts: Sequence[str], columns: Sequence[str], /) -> None: ...
    def names(self, formula: int, /) -> list[str]: ...
    def constants(self, formula: int, /) -> list[float]: ...
    def set_constants(self, formula: int, values: Sequence[float], /) -> None: ...
    def error(self, formula: int, /) -> str: ...
    def text(self, formula: int, /) -> str: ...
    def fit(
        self,
        inputs: Sequence[_Array],
        target: _Array,
        weights: _Array | None,
        device: str,
        threads: int,
        iterations: int,
        tolerance: float,
        float32: bool,
        stop: StopFlag,
        /,
    ) -> tuple[list[tuple[float, int, int]], list[str]]:
        """Each formula's mse, iterations and number of its status; and any warnings. Void once stopped."""
