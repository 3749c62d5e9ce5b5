"""Several targets: a `y` with more than one column."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._columns import Array, Column, Table, labels_of, split_columns
from ._config import Settings
from ._measurements import checked_target, free_name
from ._search import Outcome, ProgressLog
from ._worker import run_stoppable


def has_several_columns(y: ArrayLike) -> bool:
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def add_targets(table: Table, settings: Settings, y: ArrayLike) -> None:
    """Adds the columns of `y` with names of their own, and sets `data.target` to the list of those."""
    columns, given = split_columns(y), settings.get("data.target")
    if given is not None and (np.ndim(given) != 1 or len(given) != len(columns)):
        raise ValueError(f'config: "data.target" must be a list of {len(columns)} names, one for each column of y.')
    names = list(given) if given is not None else labels_of(y) or [f"y{i}" for i in range(len(columns))]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"y has several columns called {twice!r}. Give each a name of its own.")
    if given is not None and any(column.name in names for column in table):
        raise ValueError('config: "data.target" names a column of X, but fit was given its values separately.')
    for name, cells in zip(names, columns, strict=True):
        table.append(Column(free_name(table, name or "y"), checked_target(cells, table)))
    settings["data.target"] = [column.name for column in table[-len(names) :]]


def search_targets(table: Table, config: str, verbose: bool) -> Outcome:
    """Its result has one key, "targets", with the result of each."""
    log = ProgressLog() if verbose else None
    (texts, warnings), interruption = run_stoppable(lambda stop: _native.search_targets(table, config, stop, log))
    results: list[dict[str, Any]] = [json.loads(text) for text in texts]
    warnings += [f'"{result["target"]}": {warning}' for result in results for warning in result["warnings"]]
    return Outcome({"targets": results}, warnings, interruption)


def side_by_side(pairs: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """From a pair of vectors for each target to a pair of matrices with a column for each."""
    first, second = zip(*pairs, strict=True)
    return np.column_stack(first), np.column_stack(second)
