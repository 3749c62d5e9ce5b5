"""The target, the weights and the error bars, as columns beside the inputs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length, column_or_1d

from ._columns import Array, Column, Table, label_column, vector_of


def checked_target(y: ArrayLike, inputs: Table) -> Array:
    target: Array = np.ascontiguousarray(column_or_1d(vector_of("y", y), warn=True))
    check_consistent_length(inputs[0].values, target)
    return target


def checked_labels(y: ArrayLike, inputs: Table) -> Any:  # noqa: ANN401  # An array of any type.
    """A vector, with any mask of `y`."""
    labels = column_or_1d(y, warn=True)
    check_consistent_length(inputs[0].values, labels)
    return np.ma.array(labels, mask=np.ma.asanyarray(y).mask.ravel()) if np.ma.is_masked(y) else labels


def checked_weights(sample_weight: ArrayLike, rows: int) -> Array:
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights: Array = check_array(
        vector_of("sample_weight", sample_weight),
        dtype=np.float64,
        order="C",
        ensure_2d=False,
        input_name="sample_weight",
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, and needs one weight for each of {rows} rows.")
    if (weights < 0).any():
        raise ValueError("sample_weight holds a negative weight. A weight must be 0 or more.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero, so no row is left.")
    return weights


def checked_sigma(sigma: ArrayLike, rows: int) -> Array:
    values: Array = check_array(
        vector_of("sigma", sigma), dtype=np.float64, order="C", ensure_2d=False, input_name="sigma"
    )
    if values.shape != (rows,):
        raise ValueError(f"sigma has the shape {values.shape}, and needs one number, or one for each of {rows} rows.")
    return values


def free_name(table: Table, name: str) -> str:
    taken = {column.name for column in table}
    while name in taken:
        name += "_"
    return name


def add_column(table: Table, settings: dict[str, Any], key: str, added: Column) -> None:
    settings[key] = settings.get(key) or free_name(table, added.name)
    if any(column.name == settings[key] for column in table):
        raise ValueError(f'config: "{key}" names a column of X, but fit was given its values separately.')
    table.append(added._replace(name=settings[key]))


def target_name(y: object) -> str:
    name = getattr(y, "name", None)
    return name if isinstance(name, str) and name else "y"


def add_measurements(
    table: Table,
    settings: dict[str, Any],
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    sigma: ArrayLike | None,
) -> None:
    """Adds them as columns with names of their own, and sets the keys that name those."""
    if settings.get("loss") == "logistic":
        add_target(table, settings, label_column(target_name(y), checked_labels(y, table)))
    else:
        add_target(table, settings, Column(target_name(y), checked_target(y, table)))
    add_weights(table, settings, sample_weight, sigma)


def add_target(table: Table, settings: dict[str, Any], target: Column) -> None:
    if np.ndim(names := settings.get("data.target", "")) == 1:
        if len(names) != 1:
            raise ValueError(f'config: "data.target" has {len(names)} names, and y has one column.')
        settings["data.target"] = names[0]
    add_column(table, settings, "data.target", target)


def add_weights(
    table: Table, settings: dict[str, Any], sample_weight: ArrayLike | None, sigma: ArrayLike | None
) -> None:
    rows = len(table[0].values)
    if sample_weight is not None:
        add_column(table, settings, "data.weights", Column("sample_weight", checked_weights(sample_weight, rows)))
    if sigma is None:
        return
    if settings.get("data.sigma") is not None:
        raise ValueError('config has "data.sigma", and fit was given sigma too. Keep one.')
    if np.ndim(sigma) == 0:
        settings["data.sigma"] = sigma
    else:
        add_column(table, settings, "data.sigma", Column("sigma_of_y", checked_sigma(sigma, rows)))
