"""gpsr.SymbolicRegressor with a `y` of several columns."""

import os
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import DataConversionWarning

from gpsr import SymbolicRegressor

X = pd.DataFrame(np.random.default_rng(1).uniform(1, 3, (60, 2)), columns=["a", "b"])
Y = pd.DataFrame({"u": X.a * X.b, "v": X.a / X.b})


def short(**keys):
    config = {"stop.generations": 10, "population.size": 128, "device": "cpu"}
    return SymbolicRegressor(config=config | {key.replace("_", "."): keys[key] for key in keys}, random_state=1)


def picks(model):
    return {one.result_["target"]: one.expression_ for one in model.estimators_}


def test_each_column_gets_a_formula_and_a_column_of_predictions():
    model = pickle.loads(pickle.dumps(short().fit(X, Y)))
    assert picks(model) == {"u": "a*b", "v": "a/b"}
    assert model.predict(X) == pytest.approx(Y.to_numpy())
    assert model.score(X, Y) == pytest.approx(1)
    assert "v = a/b" in model._repr_mimebundle_()["text/plain"]


@pytest.mark.filterwarnings("ignore")
def test_each_target_is_fitted_as_it_would_be_alone():
    noisy, weights = Y + np.random.default_rng(2).normal(0, 0.05, Y.shape), 1 + np.arange(60) % 3
    both, alone = short().fit(X, noisy, weights), short().fit(X, noisy["v"], weights)
    assert both.estimators_[1].result_["front"] == alone.result_["front"]
    assert np.array_equal(np.array(both.predict_interval(X))[:, :, 1], alone.predict_interval(X))
    assert np.array_equal(np.array(both.predict(X, return_std=True))[:, :, 1], alone.predict(X, return_std=True))


def test_names_come_from_the_config_or_are_made_up():
    assert list(picks(short().fit(X.rename(columns={"a": "y1"}), Y.to_numpy().tolist()))) == ["y0", "y1_"]
    assert list(picks(short(data_target=["p", "q"]).fit(X, Y))) == ["p", "q"]
    assert short(data_target=["p"]).fit(X, Y["u"]).result_["target"] == "p"


@pytest.mark.parametrize(
    ("names", "y", "cause"),
    [
        ("p", Y, "list of 2 names"),
        (["p", "p"], Y, "several columns called 'p'"),
        (["p", "a"], Y, "names a column of X"),
        (["p", "q"], Y["u"], "y has one column"),
        (None, Y.assign(v=np.nan), '"v"'),
        (None, Y[:5], "inconsistent numbers"),
    ],
)
def test_a_fault_of_any_target_is_refused(names, y, cause):
    with pytest.raises(ValueError, match=cause):
        short(data_target=names).fit(X, y)


def test_what_needs_one_formula_points_to_the_estimators():
    model = short().fit(X, Y)
    for use in (lambda: model.expression_, lambda: model.front_, model.latex, lambda: model.predict(X, 1)):
        with pytest.raises(AttributeError, match="estimators_"):
            use()


def test_one_column_is_one_target_also_after_a_fit_with_several():
    model = short().fit(X, Y)
    with pytest.warns(DataConversionWarning):
        model.fit(X, Y[["u"]])
    assert (model.expression_, model.predict(X).shape) == ("a*b", (60,))
    assert not hasattr(model, "estimators_")


def test_the_command_reads_its_folder(tmp_path):
    model = short(output=tmp_path / "out").fit(X, Y)
    command = [os.environ["GPSR"], "predict", tmp_path / "out", "/dev/stdin"]
    assert subprocess.check_output(command, input="a,b\n3,2\n", text=True) == "u,v\n6,1.5\n"
    with pytest.raises(ValueError, match="already holds results"):
        model.fit(X, Y)
