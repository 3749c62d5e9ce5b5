"""The scikit-learn estimator."""

from __future__ import annotations

import copy
import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._columns import Array, Table, split_columns, table_of
from ._config import RandomState, config_text, settings_of, whole
from ._display import result_html
from ._measurements import add_measurements, add_weights
from ._predict import deviations_of, interval_of, new_rows, values_of
from ._search import Outcome, search
from ._targets import add_targets, has_several_columns, search_targets, side_by_side

if TYPE_CHECKING:
    import pandas
    import sympy


class SymbolicRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]  # They have no types.
    """Finds a short formula for `y` by genetic programming, on a GPU where there is one.

    The same data, config and seed give the same front as `gpsr run`, unless a time limit ends the search.

    Parameters
    ----------
    max_time : float, optional
        Seconds to search; the key `stop.seconds`. With no limit here or in `config` it is 30. An exact fit ends the
        search at once.
    random_state : int, RandomState or Generator, optional
        An int is the key `seed`.
    config : dict, optional
        Any keys of a run's config, nested or dotted: `{"functions": ["+", "*", "sin"], "limits.size": 20}`.
        The two parameters above override it.
    verbose : bool
        Whether to print progress to standard error.

    Attributes
    ----------
    expression_ : str
        The pick, in Python's and SymPy's syntax.
    front_ : pandas.DataFrame
        The best formula of each complexity.
    parameters_ : pandas.DataFrame
        The pick's constants, with their standard errors.
    alternatives_ : pandas.DataFrame
        Other formulas that the data supports, most likely first.
    result_ : dict
        All that the command's result.json holds.
    estimators_ : list of SymbolicRegressor
        Only if `y` has several columns: a fitted model for each, and it is those that have the attributes above.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if `X` has column names. Otherwise its columns are x0, x1 and so on.

    Examples
    --------
    >>> import numpy as np, gpsr
    >>> X = np.random.default_rng(0).uniform(1, 3, (100, 2))
    >>> gpsr.SymbolicRegressor(random_state=0).fit(X, 2.5 * X[:, 0] / X[:, 1]).expression_
    '2.5*x0/x1'
    """

    def __init__(
        self,
        *,
        max_time: float | None = None,
        random_state: RandomState = None,
        config: Mapping[str, Any] | None = None,
        verbose: bool = False,
    ) -> None:
        self.max_time = max_time
        self.random_state = random_state
        self.config = config
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, sigma: ArrayLike | None = None
    ) -> Self:
        """Searches. On Ctrl-C it warns, and returns with the front so far.

        A weight of 2 counts a row twice. `sigma` is the standard deviation of `y`: one number, or one for each row.
        If `y` has several columns, each gets a search of its own, with the whole of the limits.
        """
        before = dict(vars(self))
        try:
            outcome = self._search(X, y, sample_weight, sigma)
        except BaseException:
            self.__dict__ = before  # Validation has already noted the new inputs, which the last result does not read.
            raise
        self.result_ = outcome.result
        if isinstance(outcome.interruption, KeyboardInterrupt):
            outcome.warnings.append("The search was interrupted. The model holds the front so far.")
        elif outcome.interruption is not None:
            raise outcome.interruption
        for warning in outcome.warnings:
            warnings.warn(warning, stacklevel=2)
        return self

    def _search(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, sigma: ArrayLike | None) -> Outcome:
        settings = settings_of(self.config, self.max_time, self.random_state)
        columns = split_columns(X)
        validate_data(self, X, y, skip_check_array=True)
        inputs, others = settings.get("data.inputs"), [settings.get("data.weights"), settings.get("data.sigma")]
        used = [*inputs, *others] if isinstance(inputs, Iterable) and not isinstance(inputs, str) else None
        table = table_of(columns, getattr(self, "feature_names_in_", None), used)
        if has_several_columns(y):
            add_targets(table, settings, y)
            add_weights(table, settings, sample_weight, sigma)
            return search_targets(table, config_text(settings), self.verbose)
        add_measurements(table, settings, y, sample_weight, sigma)
        return search(table, config_text(settings), self.verbose)

    def predict(
        self, X: ArrayLike, complexity: int | None = None, *, return_std: bool = False
    ) -> Array | tuple[Array, Array]:
        """The values of the pick, or of the front's formula of that complexity. NaN where it has no finite value.

        With `return_std`, also the standard deviation of a new reading, which includes the doubt about the form.
        With several targets, each array has a column for each.
        """
        if self._has_several_targets() and complexity is None:
            each: list[Any] = [model.predict(X, return_std=return_std) for model in self.estimators_]
            return side_by_side(each) if return_std else np.column_stack(each)
        result, table = self._result_text(), self._new_rows(X)
        values = values_of(result, table, choice(complexity))
        return (values, deviations_of(result, table, choice(complexity))) if return_std else values

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, complexity: int | None = None, *, sigma: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The lower and upper bounds that hold this share of new readings, with these error bars or else the median."""
        if self._has_several_targets() and complexity is None:
            return side_by_side([model.predict_interval(X, level, sigma=sigma) for model in self.estimators_])
        return interval_of(self._result_text(), self._new_rows(X), level, choice(complexity), sigma)

    def sympy(self, complexity: int | None = None) -> sympy.Expr:
        """The pick, or the front's formula of that complexity, as a SymPy expression."""
        import sympy

        # SymPy's own real_root allows for complex arguments with a Piecewise, which is harder to read and to simplify.
        roots = {"real_root": lambda a, degree: sympy.sign(a) * sympy.Abs(a) ** sympy.Rational(1, degree)}
        return sympy.sympify(_native.expression(self._result_text(), choice(complexity)), roots)

    def latex(self, complexity: int | None = None) -> str:
        """The same as an equation for LaTeX's math mode, as `gpsr export` writes it."""
        return _native.latex(self._result_text(), choice(complexity))

    def export(self, format: str, complexity: int | None = None) -> str:
        """The same in any format of `gpsr export`, such as "python", "fortran" or "excel"."""
        return _native.export(self._result_text(), format, choice(complexity))

    @property
    def expression_(self) -> str:
        self._check_has_one_front()
        return str(self.result_["best"]["expression"])

    @property
    def front_(self) -> pandas.DataFrame:
        """Indexed by complexity, with the columns of front.csv. `best` marks the pick."""
        self._check_has_one_front()
        front = frame_of(self.result_["front"], ()).set_index("complexity")
        front.insert(len(front.columns) - 1, "best", front.index == self.result_["best"]["complexity"])
        return front

    @property
    def alternatives_(self) -> pandas.DataFrame:
        """With the front's columns, and each one's `weight`."""
        self._check_has_one_front()
        return frame_of(self.result_.get("alternatives", []), ("weight",))

    @property
    def parameters_(self) -> pandas.DataFrame:
        """Indexed by the names in `result_["best"]["form"]`, with `value`, `standard_error` and `rounded`."""
        import pandas

        self._check_has_one_front()
        types = {"value": float, "standard_error": float, "rounded": bool}
        parameters = self.result_["best"].get("parameters", {})
        return pandas.DataFrame(list(parameters.values()), index=list(parameters), columns=list(types)).astype(types)

    @property
    def estimators_(self) -> list[Self]:
        check_is_fitted(self)
        if not self._has_several_targets():
            raise AttributeError("estimators_ is only for a fit with several targets.")
        models = [copy.copy(self) for _ in self.result_["targets"]]
        for model, result in zip(models, self.result_["targets"], strict=True):
            model.result_ = result
        return models

    def _has_several_targets(self) -> bool:
        return "targets" in vars(self).get("result_", {})

    def _check_has_one_front(self) -> None:
        check_is_fitted(self)
        if self._has_several_targets():
            raise AttributeError("Each of this model's targets has its own formulas. Take one model of estimators_.")

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self)

    def _result_text(self) -> str:
        self._check_has_one_front()
        return json.dumps(self.result_)

    def _new_rows(self, X: ArrayLike) -> Table:
        columns = split_columns(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return new_rows(self.result_, columns, getattr(self, "feature_names_in_", None))

    @property
    def _repr_html_(self) -> Callable[[], str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_  # type: ignore[no-any-return]
        return lambda: "".join(map(result_html, self._results()))

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return dict(super()._repr_mimebundle_(**options))
        picks = [f"{result['target']} = {result['best']['expression']}" for result in self._results()]
        return {"text/plain": "\n".join([repr(self), *picks]), "text/html": self._repr_html_()}

    def _results(self) -> list[dict[str, Any]]:
        return list(self.result_.get("targets", [self.result_]))


def choice(complexity: int | None) -> int | None:
    return None if complexity is None else whole("complexity", complexity)


def frame_of(models: list[dict[str, Any]], first: tuple[str, ...]) -> pandas.DataFrame:
    import pandas

    optional = [key for key in ("validation_mse", "validation_r2", "chi2") if models and key in models[0]]
    figures = [*first, "loss", "mse", "r2", *optional]
    frame = pandas.DataFrame(models, columns=["complexity", *figures, "expression"])
    return frame.astype(dict.fromkeys(figures, float))
