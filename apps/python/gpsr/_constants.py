"""The batched solver alone."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._columns import labels_of, numbers_in, split_columns, table_of
from ._config import default_threads, whole
from ._measurements import checked_target, checked_weights
from ._worker import run_stoppable

Status = Literal["converged", "iteration_limit", "failed", "no_constants"]
Start = ArrayLike | Mapping[str, float] | None

# In the order of gpsr::solver::Status.
STATUSES: tuple[Status, ...] = ("converged", "iteration_limit", "failed", "no_constants")


@dataclass(frozen=True)
class FittedFormula:
    """What `fit_constants` made of one formula."""

    expression: str
    """With the fitted values in place."""
    constants: tuple[float, ...]
    """In the order of their first appearance."""
    names: tuple[str, ...]
    """Of the constants. Empty where they were given as numbers."""
    mse: float
    """Weighted, at these constants. Infinite if the formula has no finite value on some row."""
    iterations: int
    status: Status
    error: str | None = None
    """Why the formula could not be read, or which limit it passes. It has then failed, and keeps its text."""


def fit_constants(
    formulas: Iterable[object],
    X: ArrayLike,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    start: Sequence[Start] | None = None,
    iterations: int = 50,
    tolerance: float = 1e-8,
    precision: Literal["float32", "float64"] = "float64",
    device: str = "auto",
    threads: int | Literal["auto"] = "auto",
) -> list[FittedFormula]:
    """Fits the constants of many formulas to `y` as one batch, by Levenberg-Marquardt.

    Each fit goes to the nearest optimum. Judged in float64, none ends worse than it started. A formula that cannot be
    read fails alone, with a warning.

    Parameters
    ----------
    formulas : list of str or of SymPy expressions
        Inputs go by the column names of `X`, or as x0, x1 and so on. Any other name is a constant that starts at 1,
        as in `"a*exp(-b*x0)"`, and numbers then stay as they are. In a formula with no such name every number is a
        constant, as in `"2.1*exp(-0.5*x0)"`, apart from `pi` and the exponent of a square or a cube.
    X : array or data frame of shape (rows, inputs)
    y, sample_weight : array of shape (rows,)
    start : list, optional
        For each formula: its starting values in order, or a dict of some by name, or None.
    iterations : int
        The most steps for a formula. With 0 the formulas are only scored.
    tolerance : float
        A fit has converged when a step promises to lower the loss by less than this share.
    precision : "float64" or "float32"
        Of the steps. float32 is faster, but good to 7 digits, and only for numbers in its range.
    device : "auto", "cpu", "cuda" or "cuda:N"
    threads : int or "auto"
        On the CPU. It does not change the result.
    """
    if isinstance(formulas, str) or not isinstance(formulas, Iterable):
        raise TypeError("formulas must be a list. For one formula, pass [formula].")
    if precision not in ("float32", "float64"):
        raise ValueError(f'precision is {precision!r}, and must be "float32" or "float64".')
    table = table_of(split_columns(X), labels_of(X))
    names, columns, target = [column.name for column in table], list(map(numbers_in, table)), checked_target(y, table)
    for name, values in zip([*names, "y"], [*columns, target], strict=True):
        if not np.isfinite(values).all():
            raise ValueError(
                f"Row {np.argmin(np.isfinite(values)) + 1} of {name!r} is NaN, inf or masked. Leave it out."
            )
    weights = None if sample_weight is None else checked_weights(sample_weight, len(target))

    texts = [text_of(formula) for formula in formulas]
    batch = _native.FormulaBatch(texts, names)
    if start is not None:
        if isinstance(start, Mapping) or len(start) != len(texts):
            raise ValueError(f"start must be a list with an entry for each formula, of which there are {len(texts)}.")
        for i, entry in enumerate(start):
            set_start(batch, i, entry)
    cores = (default_threads() or 0) if threads in ("auto", None) else whole("threads", threads)
    most_steps, is_narrow = whole("iterations", iterations), precision == "float32"
    (fits, notes), interruption = run_stoppable(
        lambda stop: batch.fit(columns, target, weights, device, cores, most_steps, tolerance, is_narrow, stop)
    )
    if interruption is not None:
        raise interruption
    errors = list(map(batch.error, range(len(texts))))
    if bad := [i for i, error in enumerate(errors) if error]:
        notes.append(f"{len(bad)} of {len(texts)} formulas failed unread. Formula {bad[0]}: {errors[bad[0]]}")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return [
        FittedFormula(texts[i], (), (), np.inf, 0, "failed", errors[i])
        if errors[i]
        else FittedFormula(
            batch.text(i), tuple(batch.constants(i)), tuple(batch.names(i)), mse, steps, STATUSES[status]
        )
        for i, (mse, steps, status) in enumerate(fits)
    ]


def text_of(formula: object) -> str:
    if isinstance(formula, str):
        return formula
    import sympy

    if not isinstance(formula, sympy.Expr):
        raise TypeError(f"A formula must be a string or a SymPy expression, and not {formula!r}.")
    if formula.has(sympy.I):
        return "nan"
    # As text, E would be a constant's name, and a fraction two numbers. A half prints as a square root.
    fractions = (number for number in formula.atoms(sympy.Rational) if number.q > 1 and abs(number) != sympy.S.Half)
    return str(formula.xreplace({number: number.evalf(17) for number in (sympy.E, *fractions)}))


def set_start(batch: _native.FormulaBatch, formula: int, start: Start) -> None:
    if start is None or batch.error(formula):
        return
    if isinstance(start, Mapping):
        names = batch.names(formula)
        if unknown := sorted(set(start) - set(names)):
            raise ValueError(f"formula {formula} has no constant {unknown[0]!r}. It has {names}.")
        start = [start.get(name, 1) for name in names] if names else batch.constants(formula)
    values = np.asarray(start, np.float64)
    if values.ndim != 1 or not np.isfinite(values).all():
        raise ValueError(f"The start of formula {formula} must be a list of finite numbers, a dict or None.")
    batch.set_constants(formula, values.tolist())
