"""The scikit-learn regressor."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ._columns import Array
from ._config import config_text
from ._estimator import SymbolicEstimator, choice
from ._measurements import add_measurements, add_weights
from ._predict import deviations_of, interval_of, values_of
from ._search import Outcome, search
from ._targets import add_targets, has_several_columns, search_targets, side_by_side


class SymbolicRegressor(MultiOutputMixin, RegressorMixin, SymbolicEstimator):  # type: ignore[misc]  # They have no types.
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
        The pick's constants, with their standard errors. Each group's own value has a row.
    parts_ : dict
        The pick's formula for each unknown function of a `template`.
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

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, sigma: ArrayLike | None = None
    ) -> Self:
        """Searches. On Ctrl-C it warns, and returns with the front so far.

        A weight of 2 counts a row twice. `sigma` is the standard deviation of `y`: one number, or one for each row.
        If `y` has several columns, each gets a search of its own, with the whole of the limits.
        """
        return self._fit(lambda: self._search(X, y, sample_weight, sigma))

    def _search(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, sigma: ArrayLike | None) -> Outcome:
        table, settings = self._inputs_and_settings(X, y)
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

    def _results(self) -> list[dict[str, Any]]:
        return list(self.result_.get("targets", [self.result_]))
