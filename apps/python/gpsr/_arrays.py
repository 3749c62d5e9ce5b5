"""From what users pass to the named float64 columns that the engine takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

Array = NDArray[np.float64]
Table = list[tuple[str, Array]]


def labels_of(X: object) -> list[str] | None:
    """A data frame's column names, if all are text."""
    labels = list(getattr(X, "columns", [None]))
    return labels if all(isinstance(label, str) for label in labels) else None


def input_names(names: Sequence[str] | None, count: int) -> list[str]:
    """Without names of their own, inputs are x0, x1 and so on."""
    if names is None:
        return [f"x{i}" for i in range(count)]
    if len(set(names)) < count:
        twice = next(name for name in names if list(names).count(name) > 1)
        raise ValueError(f"X has several columns called {twice!r}. Give each a name of its own.")
    return [str(name) for name in names]


def columns_of(matrix: Array) -> list[Array]:
    return list(np.ascontiguousarray(matrix.T))


def checked_weights(sample_weight: ArrayLike, rows: int) -> Array:
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights: Array = check_array(
        sample_weight, dtype=np.float64, order="C", ensure_2d=False, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and needs one weight for each of {rows} rows.")
    if (weights < 0).any():
        raise ValueError("sample_weight holds a negative weight. A weight must be 0 or more.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so no row is left.")
    return weights


def checked_sigma(sigma: ArrayLike, rows: int) -> Array:
    values: Array = check_array(sigma, dtype=np.float64, order="C", ensure_2d=False, input_name="sigma")
    if values.shape != (rows,):
        raise ValueError(f"sigma has the shape {values.shape}, and needs one number, or one for each of {rows} rows.")
    return values


def add_measurements(
    table: Table,
    settings: dict[str, Any],
    target_name: object,
    target: Array,
    sample_weight: ArrayLike | None,
    sigma: ArrayLike | None,
) -> None:
    """Adds them as columns with names of their own, and sets the keys that name those."""

    def add(key: str, name: str, values: Array) -> None:
        taken = dict(table)
        while name in taken:
            name += "_"
        settings[key] = settings.get(key) or name
        if settings[key] in taken:
            raise ValueError(f'config: "{key}" names a column of X, but fit was given its values separately.')
        table.append((settings[key], np.ascontiguousarray(values, np.float64)))

    add("data.target", target_name if isinstance(target_name, str) and target_name else "y", target)
    if sample_weight is not None:
        add("data.weights", "sample_weight", checked_weights(sample_weight, len(target)))
    if sigma is None:
        return
    if settings.get("data.sigma") is not None:
        raise ValueError('config has "data.sigma", and fit was given sigma too. Keep one.')
    if np.ndim(sigma) == 0:
        settings["data.sigma"] = sigma
    else:
        add("data.sigma", "sigma_of_y", checked_sigma(sigma, len(target)))
