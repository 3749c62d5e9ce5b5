"""What X and y may hold beside plain numbers."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest

from gpsr import SymbolicRegressor, fit_constants, fit_formula

DAYS = np.datetime64("2023-12-01") + 3 * np.arange(40)
MASS = 5 + 0.3 * np.arange(40)
NUMBERS = np.linspace(1, 4, 40)


def fitted(X, y, **data):
    config = {"stop.generations": 300, "device": "cpu", "data": data}
    return SymbolicRegressor(random_state=1, config=config).fit(X, y)


@pytest.mark.parametrize(
    "date",
    [
        *(np.array(["2024-01-10"], f"datetime64[{unit}]") for unit in ("D", "s", "ms", "us", "ns")),
        ["10 Jan 2024"],
        [datetime.date(2024, 1, 10)],
        pd.to_datetime(["2024-01-10 09:00+09:00"]),
        pd.PeriodIndex(["2024-01-10"], freq="D"),
    ],
)
def test_a_date_predicts_the_same_in_any_form(date):
    model = pickle.loads(pickle.dumps(fitted(pd.DataFrame({"day": DAYS.astype("datetime64[ns]")}), MASS)))
    assert model.result_["variables"][0]["reference"] == "2023-12-01"
    assert model.predict(pd.DataFrame({"day": date})) == pytest.approx([9])


def test_a_duration_counts_in_seconds_at_any_resolution():
    model = fitted(np.arange(-20, 20).astype("timedelta64[h]")[:, None], np.arange(-20, 20))
    assert model.predict(np.array([[5400_000]], "timedelta64[ms]")) == pytest.approx([1.5])
    assert model.predict([[datetime.time(2, 30)]]) == pytest.approx([2.5])


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x0": np.where(np.arange(40) == 2, np.datetime64("NaT", "D"), DAYS)}),
        pd.DataFrame({"x0": pd.array([0, 3, None, *range(9, 120, 3)], "Int64")}),
        np.ma.masked_equal(np.where(np.arange(40) == 2, -999, 3.0 * np.arange(40)), -999)[:, None],
    ],
)
def test_a_missing_or_masked_value_is_named_or_dropped(X):
    with pytest.raises(ValueError, match=':3: column "x0"'):
        fitted(X, MASS)
    model = fitted(X, MASS, missing="drop")
    assert model.result_["rows"] == 39
    with pytest.warns(RuntimeWarning, match="1 of 4 rows"):
        assert model.predict(X[:4]) == pytest.approx([5, 5.3, np.nan, 5.9], nan_ok=True)


def test_a_masked_target_is_missing_and_one_of_durations_is_refused():
    y = np.ma.masked_greater(np.where(np.arange(40) == 2, 999, MASS), 100)
    assert fitted(NUMBERS[:, None], y, missing="drop").result_["rows"] == 39
    with pytest.raises(ValueError, match="'y' holds '0 days', and must be numbers"):
        fitted(NUMBERS[:, None], DAYS - DAYS[0])


def test_text_is_left_out_unless_it_is_named():
    kind = np.resize(["oak", "elm", "ash"], 40)
    X = pd.DataFrame({"x": NUMBERS, "kind": pd.Categorical(kind), "lid": np.arange(40) % 2 == 0, "note": "fine"})
    y = 2 * NUMBERS + 5 * (kind == "elm") - 3 * X["lid"]
    with pytest.warns(UserWarning, match='left out 2 columns .*"kind" and "note"'):
        model = fitted(X, 2 * NUMBERS - 3 * X["lid"])
    assert [variable.get("kind") for variable in model.result_["variables"]] == [None, "boolean"]

    X["note"] = [{"any": "thing"}] * 40
    model = fitted(X, y, inputs=["x", "kind", "lid"])
    assert model.predict(X.assign(lid=X["lid"].map({True: "yes", False: "no"}))) == pytest.approx(y)
    with pytest.raises(ValueError, match='column "kind" holds "fir"'):
        model.predict(X.assign(kind="fir"))
    with pytest.raises(ValueError, match="Row 1 of 'x' holds inf"):
        model.predict(X.assign(x=np.inf))


def test_one_formula_takes_dates_and_a_batch_refuses_them_by_name():
    X = pd.DataFrame({"day": DAYS, "who": "Ann"})
    fit = fit_formula("a + b*day", X, MASS)
    assert fit.values == pytest.approx({"a": 5, "b": 0.1})
    assert fit.predict(X[-1:]) == pytest.approx(MASS[-1:])
    with pytest.raises(ValueError, match="'day' holds '2023-12-01'"):
        fit_constants(["a*day"], X, MASS)


def test_the_export_reads_a_period_as_the_model_does():
    X = pd.DataFrame({"month": pd.period_range("2020-01", periods=30, freq="M")})
    days = (X["month"].dt.start_time - pd.Timestamp("2020-01-01")).dt.days.to_numpy()
    exported = {}
    exec(fitted(X, 2 * days).export("python"), exported)
    assert exported["predict"](X["month"]) == pytest.approx(2 * days)
