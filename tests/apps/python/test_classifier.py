"""gpsr.SymbolicClassifier."""

import doctest
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.metrics import log_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from gpsr import SymbolicClassifier

SHORT = {"stop.generations": 10, "population.size": 128, "device": "cpu"}
RANDOM = np.random.default_rng(1)
X = pd.DataFrame(RANDOM.uniform(-2, 2, (400, 2)), columns=["a", "b"])
CHANCE = (1 / (1 + np.exp(1 - 2.5 * X["a"] * X["b"]))).to_numpy()
HIT = RANDOM.random(len(X)) < CHANCE
STATE = pd.Series(np.where(HIT, "well", "ill"), name="state")


def short(config=None):
    return SymbolicClassifier(config=SHORT | (config or {}), random_state=1)


@pytest.fixture(scope="module")
def model():
    return short({"data.validation": 0.2}).fit(X, STATE)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([SymbolicClassifier(config=SHORT)])
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_it_holds_to_the_names_of_its_columns_and_claims_one_output():
    check_dataframe_column_names_consistency("SymbolicClassifier", short())
    assert not get_tags(short()).target_tags.multi_output


def test_the_example_in_its_docstring_works():
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(SymbolicClassifier, globs={}):
        runner.run(example)
    assert runner.tries > 0 == runner.failures


def test_its_formula_is_the_probability_of_the_second_class(model):
    assert model.classes_.tolist() == model.result_["classes"] == ["ill", "well"]
    chances = model.predict_proba(X)[:, 1]
    assert chances == pytest.approx(CHANCE, abs=0.1)
    assert chances == pytest.approx(sympy.lambdify(sympy.symbols("a b"), model.sympy())(X["a"], X["b"]))
    exported = {}
    exec(model.export("python"), exported)
    assert chances == pytest.approx(exported["predict"](X["a"], X["b"]))
    lower, upper = model.predict_interval(X)
    assert ((lower >= 0) & (lower <= chances) & (chances <= upper) & (upper <= 1)).all()


def test_each_row_of_the_front_has_its_stated_accuracy_and_log_loss():
    weights = 1 + np.arange(len(X)) % 3
    model = short().fit(X, STATE, weights)
    for complexity, row in model.front_.iterrows():
        assert np.average(model.predict(X, complexity) == STATE, weights=weights) == pytest.approx(row.accuracy)
        assert log_loss(STATE, model.predict_proba(X, complexity), sample_weight=weights) == pytest.approx(row.log_loss)


@pytest.mark.parametrize("classes", [(1, 2), (-1, 1), (False, True), ("A", "a"), ("", "NA"), ("yes", "zero")])
def test_the_spelling_of_the_labels_changes_nothing(model, classes):
    other = short({"data.validation": 0.2}).fit(X, np.take(classes, HIT.astype(int)))
    assert (tuple(other.classes_), other.expression_) == (classes, model.expression_)
    assert (other.predict(X) == classes[1]).tolist() == (model.predict(X) == "well").tolist()


@pytest.mark.parametrize("y", [STATE.astype("category"), pd.Series(HIT, dtype="boolean"), pd.Series(HIT, dtype=object)])
def test_a_missing_label_is_named_or_dropped(y):
    y = y.mask(y.index == 2)
    with pytest.raises(ValueError, match=":3: column"):
        short().fit(X, y)
    assert short({"data.missing": "drop"}).fit(X, y).result_["rows"] == len(X) - 1


def test_a_row_without_a_value_has_no_probability_and_the_first_class():
    model = short({"data.missing": "drop"}).fit(X, STATE)
    rows = pd.DataFrame({"a": [np.nan, 1.5], "b": 1.5})
    with pytest.warns(RuntimeWarning, match="1 of 2 rows"):
        assert np.isnan(model.predict_proba(rows)).tolist() == [[True, True], [False, False]]
    with pytest.warns(RuntimeWarning, match="the first class"):
        assert model.predict(rows).tolist() == ["ill", "well"]


def test_it_refuses_other_than_two_classes_and_keeps_its_last_fit():
    model = short().fit(X, STATE)
    with pytest.raises(ValueError, match="Only binary classification"):
        model.fit(X, np.arange(len(X)) % 3)
    with pytest.raises(ValueError, match="only one class in the rows whose weight"):
        model.fit(X, HIT, sample_weight=HIT)
    with pytest.raises(ValueError, match="that of a classifier"):
        short({"loss": "huber"}).fit(X, HIT)
    assert model.classes_.tolist() == ["ill", "well"]


def test_three_classes_work_one_against_the_rest():
    y = np.digitize(X["a"], [-1, 1])
    assert OneVsRestClassifier(short()).fit(X, y).score(X, y) > 0.9


def test_groups_may_differ_in_their_odds():
    site = np.resize(["north", "south"], len(X))
    y = np.random.default_rng(2).logistic(size=len(X)) < 2 * X["a"] + np.where(site == "north", 2, -2)
    model = short({"data.group": "site"}).fit(X.assign(site=site), y)
    rows = pd.DataFrame({"a": 0, "b": 0, "site": ["north", "south"]})
    assert model.predict_proba(rows)[:, 1] == pytest.approx([0.88, 0.12], abs=0.1)


def test_a_pickle_keeps_it_and_names_no_private_module(model):
    assert b"gpsr._" not in pickle.dumps(model)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_notebook_says_whose_probability_it_shows(model):
    page = ElementTree.fromstring(model._repr_mimebundle_()["text/html"])
    assert page.find("p").text == "P(state = well) = "
    assert "validation_accuracy" in [heading.text for heading in page.iter("th")]
