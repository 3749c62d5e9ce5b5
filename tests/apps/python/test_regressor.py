"""gpsr.SymbolicRegressor."""

import doctest
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import gpsr
from gpsr import SymbolicRegressor

SHORT = {"stop.generations": 10, "population.size": 128, "device": "cpu"}
ENDLESS = SHORT | {"stop.generations": 10**9}


def short(config=None, **parameters):
    return SymbolicRegressor(config=SHORT | (config or {}), **{"random_state": 1} | parameters)


def command(*arguments):
    return subprocess.check_output([os.environ["GPSR"], *map(str, arguments)], text=True)


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(1).uniform(0.5, 3, (80, 2)), columns=["T (K)", "E"])


@pytest.fixture
def law(frame):
    return (2.5 * frame["T (K)"] / frame["E"]).rename("rate")


@pytest.fixture
def noisy(frame):
    return (np.sin(2 * frame["T (K)"]) * frame["E"] + np.random.default_rng(2).normal(0, 0.05, 80)).rename("rate")


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([SymbolicRegressor(config=SHORT)])
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_it_holds_to_the_names_of_its_columns():
    check_dataframe_column_names_consistency("SymbolicRegressor", short())


def test_the_example_in_its_docstring_works():
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(SymbolicRegressor):
        runner.run(example)
    assert runner.summarize() == (0, 3)


def test_names_carry_over_into_the_formulas(frame, law):
    model = short().fit(frame, law)
    assert model.expression_ == "2.5*T_K/E_"
    assert model.sympy() == 2.5 * sympy.Symbol("T_K") / sympy.Symbol("E_")
    assert "rate" in model.latex()
    assert model.predict(frame * 10) == pytest.approx(law, rel=1e-14)
    assert short().fit(frame.to_numpy(), law.tolist()).expression_ == "2.5*x0/x1"


def test_inputs_may_have_the_names_of_the_target_and_the_weights(frame, law):
    frame.columns = ["y", "sample_weight"]
    assert short().fit(frame, law.to_numpy(), np.arange(80)).expression_ == "2.5*y/sample_weight"


@pytest.mark.parametrize("weighted", [False, True])
def test_it_gives_the_front_of_the_command(frame, noisy, tmp_path, weighted):
    config = SHORT | {"data": {"validation": 0.25}, "functions": ["+", "*", "sin"], "loss": "huber"}
    weights = np.arange(80) % 4 if weighted else None
    model = SymbolicRegressor(config=config, random_state=5).fit(frame, noisy, weights)

    frame.assign(**{"w": weights} if weighted else {}, rate=noisy).to_csv(tmp_path / "data.csv", index=False)
    own = {"data.path": "data.csv", "data.weights": "w" if weighted else None, "seed": 5, "output": "out"}
    (tmp_path / "run.json").write_text(json.dumps(config | own))
    command("run", tmp_path / "run.json")
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert (model.result_["front"], model.result_["data_hash"]) == (result["front"], result["data_hash"])
    table = pd.read_csv(tmp_path / "out/front.csv", index_col="complexity")
    pd.testing.assert_frame_equal(model.front_, table.astype({"best": bool}))
    assert model.latex() + "\n" == command("export", tmp_path / "out", "--format", "latex")
    for language in ("python", "c", "fortran", "matlab", "excel"):
        assert model.export(language) == command("export", tmp_path / "out", "--format", language)

    every_key = result["config"] | {"output": None}
    assert SymbolicRegressor(config=every_key).fit(frame, noisy, weights).result_["front"] == result["front"]


def test_any_row_of_the_front_predicts_with_its_stated_error(frame, noisy):
    model = short().fit(frame, noisy)
    assert len(model.front_) > 3
    assert model.front_.query("best").expression.tolist() == [model.expression_]
    for complexity, row in model.front_.iterrows():
        values = model.predict(frame, complexity)
        assert np.mean((values - noisy) ** 2) == pytest.approx(row.mse, rel=1e-9)
        function = sympy.lambdify(sympy.symbols("T_K E_"), model.sympy(complexity))
        assert values == pytest.approx(function(*frame.to_numpy().T), rel=1e-9)
    assert model.predict(frame, model.front_.index.to_numpy()[0]).shape == (80,)
    with pytest.raises(ValueError, match=r"no formula of complexity 99\. It has 1, "):
        model.predict(frame, 99)


def test_a_row_without_a_value_is_nan_with_a_warning():
    x = np.linspace(1, 5, 50)[:, None]
    model = short().fit(x, np.log(x[:, 0]))
    with pytest.warns(RuntimeWarning, match="1 of 2 rows"):
        assert model.predict([[np.e], [-1]]) == pytest.approx([1, np.nan], nan_ok=True)


def test_the_data_keys_choose_inputs_weights_and_rows(frame, law):
    frame["w"] = 1.0
    frame.loc[0, "w"], law[0] = 0, 1000
    frame.loc[1, "E"] = law[2] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        short().fit(frame, law)
    model = short({"data": {"weights": "w", "missing": "drop", "inputs": ["E", "T (K)"]}}).fit(frame, law)
    assert (model.expression_, model.result_["rows"]) == ("2.5*T_K/E_", 77)
    assert model.predict(frame[3:]) == pytest.approx(law[3:])


def test_an_output_folder_serves_the_command_and_is_never_overwritten(frame, law, tmp_path):
    model = short({"output": tmp_path / "out"}).fit(frame, law)
    assert command("export", tmp_path / "out", "--format", "sympy") == model.expression_ + "\n"
    assert (tmp_path / "out/report.html").exists()
    with pytest.raises(ValueError, match="already holds results"):
        model.fit(frame, law)


def test_max_time_ends_the_search_and_overrides_the_config(frame, noisy):
    result = short({"stop.generations": None, "stop": {"seconds": 1000}}, max_time=0.1).fit(frame, noisy).result_
    assert (result["stopped_by"], result["config"]["stop"]["seconds"]) == ("seconds", 0.1)


@pytest.mark.parametrize("kind", [np.int64, np.random.RandomState, np.random.default_rng])
def test_each_kind_of_random_state_repeats(frame, noisy, kind):
    results = (short(random_state=kind(seed)).fit(frame, noisy).result_ for seed in (1, 1, 2))
    first, again, other = ((result["front"], result["evaluations"]) for result in results)
    assert first == again != other


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"config": {"limits.sise": 3}}, ValueError, r'Did you mean "limits\.size"'),
        ({"config": {"stop": {"mse": 1}, "stop.mse": 2}}, ValueError, "given twice"),
        ({"config": "run.json"}, TypeError, "must be a dict"),
        ({"config": {"functions": [np.sin]}}, TypeError, "sin"),
        ({"config": {"device": "cuda:99"}}, ValueError, "cuda"),
        ({"config": {"data.target": "E"}}, ValueError, "names a column of X"),
        ({"max_time": -1}, ValueError, r"stop\.seconds"),
        ({"max_time": np.nan}, ValueError, "not finite"),
        ({"random_state": -1}, ValueError, "seed"),
    ],
)
def test_a_bad_parameter_is_named(frame, law, parameters, error, message):
    model = SymbolicRegressor(**parameters)
    with pytest.raises(error, match=message):
        model.fit(frame, law)
    with pytest.raises(NotFittedError):
        model.sympy()


def test_a_fit_that_fails_leaves_the_last_one(frame, law):
    model = short().fit(frame, law)
    with pytest.raises(ValueError, match="unknown key"):
        model.set_params(config={"x": 1}).fit(frame.assign(more=1.0).to_numpy(), law)
    assert model.predict(frame) == pytest.approx(law)


def test_it_works_in_a_pipeline_in_cross_validation_and_in_a_grid(frame, law):
    line = 3 * frame["T (K)"] - frame["E"]
    assert make_pipeline(StandardScaler(), short()).fit(frame, line).score(frame, line) == pytest.approx(1)
    assert cross_val_score(short(), frame, law, cv=2, n_jobs=2) == pytest.approx(1)
    grid = GridSearchCV(short(), {"config": [SHORT | {"limits.size": size} for size in (3, 9)]}, cv=2).fit(frame, law)
    assert grid.best_estimator_.expression_ == "2.5*T_K/E_"


def test_searches_on_several_threads_do_not_disturb_each_other(frame, noisy):
    with ThreadPoolExecutor(3) as pool:
        fronts = list(pool.map(lambda model: model.fit(frame, noisy).result_["front"], [short() for _ in range(3)]))
    assert fronts == [short().fit(frame, noisy).result_["front"]] * 3


def test_a_pickle_keeps_the_whole_front_and_names_no_private_module(frame, noisy):
    model = short().fit(frame, noisy)
    assert b"gpsr._" not in pickle.dumps(model)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).front_, model.front_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_pickle_of_the_first_release_still_loads(frame, law):
    model = pickle.loads((Path(__file__).parents[2] / "fixtures/regressor-0.1.pickle").read_bytes())
    assert model.predict(frame) == pytest.approx(law)
    assert model.front_.query("best").expression.tolist() == ["2.5*T_K/E_"]
    assert clone(model).fit(frame, law).predict(frame) == pytest.approx(law)


def test_a_notebook_shows_the_typeset_front(frame, noisy):
    assert "SymbolicRegressor" in short()._repr_mimebundle_()["text/html"]
    model = short().fit(frame, noisy.rename("a < b"))
    page = ElementTree.fromstring(model._repr_mimebundle_()["text/html"])
    assert page.find("p").text == "a < b = "
    assert sum(row.find(".//math") is not None for row in page.iter("tr")) == len(model.front_)
    assert [row[1].text for row in page.iter("tr") if row[0].text == "pick"] == [str(model.front_.best.idxmax())]


def test_a_cube_root_is_real_in_sympy_and_a_notebook_keeps_the_script_of_a_name():
    mass = pd.DataFrame({"масса": np.linspace(-8, 8, 30)})
    model = short({"functions": ["+", "*", "cbrt"]})
    model.fit(mass, np.cbrt(mass["масса"]))
    assert model.sympy() == sympy.sympify("sign(x1)*Abs(x1)**(1/3)")
    assert "масса" in model._repr_mimebundle_()["text/html"]


class Signaller:
    """Stands in for standard error. At the first line of progress it has another thread send a signal."""

    def __init__(self, number):
        self.thread = threading.Thread(target=os.kill, args=(os.getpid(), number))

    def write(self, text):
        if "generation" in text and self.thread.ident is None:
            self.thread.start()


def test_ctrl_c_ends_the_search_and_keeps_its_front(frame, noisy, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Signaller(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.warns(UserWarning, match="interrupted"):
        model = short(ENDLESS, verbose=True).fit(frame, noisy)
    signal.signal(signal.SIGINT, before)
    assert model.result_["stopped_by"] == "interrupt"
    assert len(model.front_) > 1


def test_it_releases_the_gil_so_that_an_alarm_gets_through(frame, noisy):
    def on_alarm(*_):
        raise TimeoutError

    model = short(ENDLESS)
    before = signal.signal(signal.SIGALRM, on_alarm)
    # The timer is Python code on another thread, and so needs the GIL.
    threading.Timer(1, signal.raise_signal, [signal.SIGALRM]).start()
    with pytest.raises(TimeoutError):
        model.fit(frame, noisy)
    signal.signal(signal.SIGALRM, before)
    assert model.predict(frame).shape == (80,)


def test_its_version_is_that_of_the_command():
    assert command("--version").startswith(f"gpsr {gpsr.__version__} ")
