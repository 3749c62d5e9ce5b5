"""The scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from ._classes import check_both_occur, encode_classes
from ._columns import Array, Column
from ._config import config_text
from ._estimator import SymbolicEstimator, choice
from ._measurements import add_target, add_weights, checked_labels, target_name
from ._predict import interval_of, values_of
from ._search import Outcome, search


class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):  # type: ignore[misc]  # It has no types.
    """Finds a short formula for the probability of the second of two classes, by the logistic loss.

    Its parameters, and the ways to see and export its formulas, are those of `SymbolicRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    expression_ : str
        The pick, which gives the probability of `classes_[1]`.
    front_ : pandas.DataFrame
        The best formula of each complexity, with its `accuracy` and `log_loss`.
    parameters_, parts_, alternatives_, result_, n_features_in_, feature_names_in_
        As in `SymbolicRegressor`.

    Examples
    --------
    >>> import numpy as np, gpsr
    >>> X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    >>> model = gpsr.SymbolicClassifier(random_state=0, config={"stop.generations": 10})
    >>> model.fit(X, np.where(X[:, 0] * X[:, 1] > 0, "same", "opposite")).predict([[0.5, -0.5]]).tolist()
    ['opposite']
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Searches. On Ctrl-C it warns, and returns with the front so far. A weight of 2 counts a row twice."""
        return self._fit(lambda: self._search(X, y, sample_weight))

    def _search(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Outcome:
        table, settings = self._inputs_and_settings(X, y)
        if (loss := settings.get("loss")) not in (None, "auto", "logistic"):
            raise ValueError(f'config: "loss" is {loss!r}, and that of a classifier is "logistic". Leave it out.')
        settings["loss"] = "logistic"
        self.classes_, target = encode_classes(checked_labels(y, table))
        add_target(table, settings, Column(target_name(y), target))
        add_weights(table, settings, sample_weight, None)
        check_both_occur(target, next((c.values for c in table if c.name == settings.get("data.weights")), None))
        outcome = search(table, config_text(settings), self.verbose)
        outcome.result["classes"] = list(map(str, self.classes_))
        return outcome

    def predict(self, X: ArrayLike, complexity: int | None = None) -> NDArray[Any]:
        """The likelier class by the pick, or by the front's formula of that complexity. Without a value, the first."""
        chances = values_of(self._result_text(), self._new_rows(X), choice(complexity), "the first class")
        return np.take(self.classes_, (chances > 0.5).astype(np.intp))

    def predict_proba(self, X: ArrayLike, complexity: int | None = None) -> Array:
        """A column for each of `classes_`. NaN where the formula has no finite value."""
        # A template such as "floor + top*logistic(F(x))" may leave the range where it was not fitted.
        chances = np.clip(values_of(self._result_text(), self._new_rows(X), choice(complexity)), 0, 1)
        return np.column_stack([1 - chances, chances])

    def predict_interval(self, X: ArrayLike, level: float = 0.95, complexity: int | None = None) -> tuple[Array, Array]:
        """The lower and upper bounds of the probability of `classes_[1]`, at this level."""
        return interval_of(self._result_text(), self._new_rows(X), level, choice(complexity))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
