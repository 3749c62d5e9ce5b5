"""The twin of `gpsr fit`."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._columns import Array, Table, labels_of, split_columns, table_of
from ._config import Settings, config_text, default_threads
from ._constants import text_of
from ._measurements import add_measurements
from ._predict import deviations_of, interval_of, new_rows, values_of
from ._worker import run_stoppable


@dataclass(frozen=True, eq=False)
class FormulaFit:
    """What `fit_formula` found. Constants are in the order of their first appearance."""

    expression: str
    """With the fitted values in place, but for those that are each group's own."""
    values: dict[str, float]
    """A group's own value goes by a name such as `top[treated]`."""
    standard_errors: dict[str, float | None]
    """None for a constant that is at a bound, or that the data does not determine."""
    covariance: Array = field(repr=False)
    """Empty if groups bring the values to more than 1,000."""
    rss: float
    chi2: float | None
    """Only with `sigma`."""
    status: Literal["converged", "not_identifiable", "not_converged"]
    result: dict[str, Any] = field(repr=False)
    """All that the result.json of `gpsr fit --output` holds."""
    _names: tuple[str, ...] = field(repr=False)

    @property
    def units(self) -> dict[str, str | None]:
        """Each constant's unit. None without `units`, or where the formula does not settle it."""
        return {name: entry.get("unit") for name, entry in self.result["best"]["parameters"].items()}

    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The formula's values and, with `return_std`, the standard deviation of a new reading."""
        result, table = json.dumps(self.result), self._table(X)
        values = values_of(result, table)
        return (values, deviations_of(result, table)) if return_std else values

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, *, sigma: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The lower and upper bounds that hold this share of new readings, with these error bars or else the median."""
        return interval_of(json.dumps(self.result), self._table(X), level, sigma=sigma)

    def _table(self, X: ArrayLike) -> Table:
        columns = split_columns(as_matrix(X))
        names = labels_of(as_matrix(X)) or self._names
        if len(names) != len(columns):
            raise ValueError(f"X has {len(columns)} columns, and the fit had {len(names)}.")
        return new_rows(self.result, columns, names)


def fit_formula(
    formula: object,
    X: ArrayLike,
    y: ArrayLike,
    *,
    sigma: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    loss: str = "squared",
    huber_delta: float | None = None,
    start: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    group: str | None = None,
    per_group: str | Sequence[str] = (),
    units: Mapping[str, str] | Literal["header"] | None = None,
    definitions: Mapping[str, str] | None = None,
) -> FormulaFit:
    """Fits the named constants of your own formula, from many starts, and gives their errors.

    Parameters
    ----------
    formula : str or SymPy expression
        Inputs go by the column names of `X`, or as x0, x1 and so on. Any other name is a constant.
    X : array or data frame of shape (rows, inputs), or of shape (rows,) for one input
    y, sample_weight : array of shape (rows,)
    sigma : float or array of shape (rows,), optional
        The standard deviations of `y`. They are taken at their word, so the errors are not rescaled.
    loss : "squared", "relative", "huber", "auto", "logistic" or "poisson"
        With the last two the formula is a probability or a rate, and `y` holds two labels or counts.
    huber_delta : float, optional
    start : dict, optional
        Starting values for some or all constants.
    bounds : dict, optional
        The (low, high) of some constants. None is no limit.
    group : str, optional
        The column of `X` that says which group a row is in.
    per_group : str or list of str
        The constants that are each group's own.
    units : dict or "header", optional
        The units of the columns and of `y`, by name: `{"speed": "km/h", "y": "N"}`.
    definitions : dict, optional
        Functions that the formula may call: `{"bump(u)": "exp(-u**2)"}`.

    Examples
    --------
    >>> import gpsr
    >>> fit = gpsr.fit_formula("a*x0 + b", [0, 1, 2, 3], [2.1, 4.9, 7.9, 11.1], sigma=0.1)
    >>> round(fit.values["a"], 3), round(fit.standard_errors["a"], 3)
    (3.0, 0.045)
    """
    own = [per_group] if isinstance(per_group, str) else list(map(str, per_group))
    if (group is None) == bool(own):
        raise ValueError("group and per_group need each other: the groups' column, and the constants that differ.")
    table = table_of(split_columns(as_matrix(X)), labels_of(as_matrix(X)), group=group)
    names = [column.name for column in table]
    settings: Settings = {"loss": loss, "huber_delta": huber_delta, "threads": default_threads()}
    settings |= {"data.group": group, "data.units": units or {}, "definitions": definitions or {}}
    add_measurements(table, settings, y, sample_weight, sigma)
    starts = [f"{name}={float(value)!r}" for name, value in (start or {}).items()]
    limits = [f"{name}={end(low)}:{end(high)}" for name, (low, high) in (bounds or {}).items()]
    text, config = text_of(formula), config_text(settings)

    texts, interruption = run_stoppable(lambda _: _native.fit_one(table, config, text, starts, limits, own))
    if interruption is not None:
        raise interruption
    result, summary = map(json.loads, texts)
    for warning in result["warnings"]:
        warnings.warn(warning, stacklevel=2)
    parameters = summary["parameters"]
    return FormulaFit(
        expression=result["best"]["expression"],
        values={name: entry["value"] for name, entry in parameters.items()},
        standard_errors={name: entry["standard_error"] for name, entry in parameters.items()},
        covariance=np.empty((0, 0)) if summary["covariance"] is None else np.array(summary["covariance"], np.float64),
        rss=summary["rss"],
        chi2=summary.get("chi2"),
        status=summary["status"],
        result=result,
        _names=tuple(names),
    )


def as_matrix(X: ArrayLike) -> ArrayLike:
    """One input may come as a vector, and keeps its name if it is a series."""
    if np.ndim(X) != 1:
        return X
    return X.to_frame() if hasattr(X, "to_frame") else np.reshape(X, (-1, 1))


def end(bound: float | None) -> str:
    return "" if bound is None else repr(float(bound))
