"""From arrays and data frames to the engine's columns. Dates, times and categories go as text, as a file has them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

Array = NDArray[np.float64]


class Column(NamedTuple):
    name: str
    values: Array
    """NaN where a cell is no number."""
    cells: str = ""
    """Unless it holds only numbers, each cell's text with a zero byte after it."""


Table = list[Column]


def labels_of(X: object) -> list[str] | None:
    """A data frame's column names, if all are text."""
    labels = list(getattr(X, "columns", [None]))
    return labels if all(isinstance(label, str) for label in labels) else None


def split_columns(X: Any) -> list[Any]:  # noqa: ANN401  # Data frames of several libraries.
    """Each with its own type and mask. What is no table gets scikit-learn's error."""
    if hasattr(X, "columns"):
        check_array(np.broadcast_to(0.0, X.shape), ensure_all_finite=False)
        return (
            [column for _, column in X.items()] if hasattr(X, "iloc") else [np.asarray(X[name]) for name in X.columns]
        )
    matrix = check_array(X, dtype=None, ensure_all_finite=False)
    return list(np.ma.array(matrix, mask=X.mask).T if np.ma.is_masked(X) else matrix.T)


def table_of(
    columns: Sequence[Any], names: Sequence[str] | None, used: Collection[object] | None = None, group: object = None
) -> Table:
    """Without names of their own, inputs are x0, x1 and so on. A column that is not `used` may hold anything."""
    names = [f"x{i}" for i in range(len(columns))] if names is None else list(map(str, names))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"X has several columns called {twice!r}. Give each a name of its own.")
    wanted = set(map(folded, names if used is None else used))
    unread = np.full(len(columns[0]), np.nan)

    def read(name: str, cells: Any) -> Column:  # noqa: ANN401
        if group is not None and folded(name) == folded(group):
            return label_column(name, cells)
        return column_of(name, cells) if folded(name) in wanted else Column(name, unread)

    return [read(name, cells) for name, cells in zip(names, columns, strict=True)]


def folded(name: object) -> str:
    """The engine finds a column whatever its case."""
    return str(name).strip().lower()


def label_column(name: str, cells: Any) -> Column:  # noqa: ANN401
    """Of groups or classes. Long serial numbers go as text, since they differ in digits that a float lacks."""
    column = column_of(name, cells)
    if column.cells or not (np.abs(column.values) >= 2**53).any():
        return column
    pairs = zip(cells.tolist(), np.isfinite(column.values), strict=True)
    return column._replace(cells="".join(f"{cell if is_known else ''}\0" for cell, is_known in pairs))


def column_of(name: str, cells: Any) -> Column:  # noqa: ANN401
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
        return Column(name, np.ascontiguousarray(np.ma.filled(cells.astype(np.float64, copy=False), np.nan)))
    import pandas

    if isinstance(cells.dtype, pandas.CategoricalDtype):
        cells = np.asarray(cells)
    series = pandas.Series(np.ma.getdata(cells) if np.ma.isMaskedArray(cells) else cells).infer_objects()
    is_missing = series.isna().to_numpy() | (cells.mask if np.ma.is_masked(cells) else False)
    if series.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: the column {name!r} holds some.")
    if series.dtype == object and not all(map(pandas.api.types.is_scalar, series)):
        raise TypeError(f"In the column {name!r}, each argument must be a string, a date or a number.")

    text = [] if series.dtype.kind in "fiu" else np.where(is_missing, "", series.astype(str).to_numpy(object)).tolist()
    if series.dtype.kind in "fiub":
        values = series.to_numpy(np.float64, na_value=np.nan)
    else:
        values = np.full(len(series), np.nan) if series.dtype.kind in "mM" else np.array(list(map(number_in, text)))
    return Column(name, np.where(is_missing, np.nan, values), "".join(cell + "\0" for cell in text))


def number_in(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def check_finite(table: Table) -> None:
    """Of the columns of numbers. The engine checks text as it reads it."""
    for name, values, cells in table:
        if not cells and not np.isfinite(values).all():
            row = int(np.argmin(np.isfinite(values)))
            held = "NaN or is masked" if np.isnan(values[row]) else "inf"
            raise ValueError(
                f'Row {row + 1} of {name!r} holds {held}. Set "data.missing" to "drop" to allow such rows.'
            )


def numbers_in(column: Column) -> Array:
    """For what cannot be dates or categories."""
    if column.cells:
        for cell, value in zip(column.cells.split("\0"), column.values, strict=False):
            if cell and np.isnan(value) and cell.lower() != "nan":
                raise ValueError(
                    f"{column.name!r} holds {cell!r}, and must be numbers. Convert it to the unit you mean."
                )
    return column.values


def vector_of(name: str, values: ArrayLike) -> Array:
    """Numbers in any shape, with NaN under a mask."""
    if getattr(values, "ndim", 0) == 1 and hasattr(values, "iloc"):
        return numbers_in(column_of(name, values))
    array = np.ma.asanyarray(values) if np.ma.is_masked(values) else np.asarray(values)
    return numbers_in(column_of(name, array.ravel())).reshape(array.shape)
