"""A stored result's predictions, and how sure they are."""

import json
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._columns import Array, Column, Table, check_finite, table_of
from ._measurements import checked_sigma

# A Gaussian's central 95% are this many deviations wide.
WIDTH_OF_95_PERCENT = 2 * 1.959963984540054


def new_rows(result: dict[str, Any], columns: Sequence[Any], names: Sequence[str] | None) -> Table:
    data = result["config"]["data"]
    inputs = {variable["column"] for variable in result["variables"]}
    table = table_of(columns, names, [*inputs, data.get("weights"), data.get("sigma")], data.get("group"))
    if data["missing"] != "drop":
        check_finite([column for column in table if column.name in inputs])
    return table


def values_of(result: str, table: Table, complexity: int | None = None, fallback: str = "NaN") -> Array:
    """`fallback` is what the caller makes of NaN, for the warning."""
    values = np.empty(len(table[0].values))
    if outside := _native.predict(result, table, complexity, values):
        warnings.warn(outside, stacklevel=3)
    if gaps := np.count_nonzero(np.isnan(values)):
        message = f"The formula has no finite value on {gaps} of {len(values)} rows, whose predictions are {fallback}."
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return values


def interval_of(
    result: str, table: Table, level: float, complexity: int | None = None, sigma: ArrayLike | None = None
) -> tuple[Array, Array]:
    rows = len(table[0].values)
    if sigma is not None:
        column = json.loads(result)["config"]["data"].get("sigma")
        if not isinstance(column, str):
            raise ValueError("sigma needs a fit that had one for each row.")
        table = [*table, Column(column, checked_sigma(np.full(rows, sigma) if np.ndim(sigma) == 0 else sigma, rows))]
    lower, upper = np.empty((2, rows))
    _native.interval(result, table, complexity, level, lower, upper)
    return lower, upper


def deviations_of(result: str, table: Table, complexity: int | None = None) -> Array:
    """Of the Gaussian with the same 95% interval. The true variance would be ruled by one wild alternative."""
    lower, upper = interval_of(result, table, 0.95, complexity)
    return (upper - lower) / WIDTH_OF_95_PERCENT
