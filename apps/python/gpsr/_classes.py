"""From a classifier's labels to a target of 0 and 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from ._columns import Array


def encode_classes(labels: NDArray[Any]) -> tuple[NDArray[Any], Array]:
    """The two classes in order, and each label's place among them, which is NaN for one that is missing.

    The engine could read the labels itself, but it would take 1 for the positive class of 1 and 2, and "a" for "A".
    """
    import pandas

    is_known = ~(pandas.isna(np.ma.getdata(labels)) | np.ma.getmaskarray(labels))
    known = np.ma.getdata(labels)[is_known]
    if known.dtype == object:  # Numbers and booleans beside a missing value, which scikit-learn does not know as such.
        known = pandas.Series(known).infer_objects().to_numpy()
    check_classification_targets(known)
    classes, places = np.unique(known, return_inverse=True)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes: "
            "wrap the model in sklearn.multiclass.OneVsRestClassifier."
        )
    target = np.full(len(labels), np.nan)
    target[is_known] = places
    return classes, target


def check_both_occur(target: Array, weights: Array | None) -> None:
    counted = target if weights is None else target[weights > 0]
    if (count := int(0 in counted) + int(1 in counted)) < 2:
        where = "" if weights is None else " in the rows whose weight is not zero"
        raise ValueError(f"y has {'only one class' if count else 'no class'}{where}, and a classifier needs two.")
