"""What the regressor and the classifier share: their parameters, and the ways to see and export their formulas."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._columns import Table, split_columns, table_of
from ._config import RandomState, Settings, settings_of, whole
from ._display import left_side, result_html
from ._predict import new_rows
from ._search import Outcome

if TYPE_CHECKING:
    import pandas
    import sympy

OPTIONAL_FIGURES = (
    "validation_mse",
    "validation_r2",
    "chi2",
    "accuracy",
    "log_loss",
    "validation_accuracy",
    "validation_log_loss",
)


class SymbolicEstimator(BaseEstimator):  # type: ignore[misc]  # It has no types.
    """All that a search gave is in `result_`, so that a pickle holds plain data."""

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

    def _fit(self, search: Callable[[], Outcome]) -> Self:
        before = dict(vars(self))
        try:
            outcome = search()
        except BaseException:
            self.__dict__ = before  # Validation has already noted the new inputs, which the last result does not read.
            raise
        self.result_ = outcome.result
        if isinstance(outcome.interruption, KeyboardInterrupt):
            outcome.warnings.append("The search was interrupted. The model holds the front so far.")
        elif outcome.interruption is not None:
            raise outcome.interruption
        for warning in outcome.warnings:
            warnings.warn(warning, stacklevel=3)
        return self

    def _inputs_and_settings(self, X: ArrayLike, y: ArrayLike) -> tuple[Table, Settings]:
        settings = settings_of(self.config, self.max_time, self.random_state)
        columns = split_columns(X)
        validate_data(self, X, y, skip_check_array=True)
        inputs, others = settings.get("data.inputs"), [settings.get("data.weights"), settings.get("data.sigma")]
        used = [*inputs, *others] if isinstance(inputs, Iterable) and not isinstance(inputs, str) else None
        return table_of(columns, getattr(self, "feature_names_in_", None), used, settings.get("data.group")), settings

    def sympy(self, complexity: int | None = None) -> sympy.Expr:
        """The pick, or the front's formula of that complexity, as a SymPy expression.

        A constant that is each group's own is a symbol, with its values in `parameters_`.
        """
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
        """Indexed by the names in `result_["best"]["form"]`, with `value`, `standard_error` and `rounded`.

        A group's own value has a name such as `c1[GROUP]`. With `data.units` there is also a `unit`.
        """
        import pandas

        self._check_has_one_front()
        types: dict[str, type] = {"value": float, "standard_error": float, "rounded": bool}
        if "target_unit" in self.result_:
            types["unit"] = object
        parameters = self.result_["best"].get("parameters", {})
        return pandas.DataFrame(list(parameters.values()), index=list(parameters), columns=list(types)).astype(types)

    @property
    def parts_(self) -> dict[str, str]:
        """The pick's formula for each unknown function of the template. Empty without one."""
        self._check_has_one_front()
        return dict(self.result_["best"].get("parts", {}))

    def _check_has_one_front(self) -> None:
        check_is_fitted(self)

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
        picks = [f"{left_side(result)} = {result['best']['expression']}" for result in self._results()]
        return {"text/plain": "\n".join([repr(self), *picks]), "text/html": self._repr_html_()}

    def _results(self) -> list[dict[str, Any]]:
        return [self.result_]


def choice(complexity: int | None) -> int | None:
    return None if complexity is None else whole("complexity", complexity)


def frame_of(models: list[dict[str, Any]], first: tuple[str, ...]) -> pandas.DataFrame:
    import pandas

    optional = [key for key in OPTIONAL_FIGURES if models and key in models[0]]
    figures = [*first, "loss", "mse", "r2", *optional]
    frame = pandas.DataFrame(models, columns=["complexity", *figures, "expression"])
    return frame.astype(dict.fromkeys(figures, float))
