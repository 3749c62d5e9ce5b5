"""The report of a run with groups, units, a template, constraints, or a target of classes or counts."""

from xml.etree import ElementTree

import numpy as np
import pytest
from languages import gpsr


def report(lab):
    return ElementTree.fromstring(lab.read("report.html"))


def fit(lab, columns, formula, *flags):
    lab.write(columns)
    gpsr("fit", lab.folder / "data.csv", "--formula", formula, "--output", lab.folder / "out", *flags)
    return report(lab)


def words(element):
    return "".join(element.itertext())


def figures(page, title):
    return [figure for figure in page.iter("figure") if figure.findtext("figcaption").startswith(title)]


def points(figure, colour=0):
    circles = figure.findall(f"svg/g[@class='points c{colour}']/circle")
    return np.array([(float(circle.get("cx")), float(circle.get("cy"))) for circle in circles])


def line(figure, style):
    steps = figure.find(f"svg/g[@class='{style}']/path").get("d")
    return np.array(steps.replace("M", " ").replace("L", " ").split(), float).reshape(-1, 2)


def distances(dots, curve):
    """In pixels, from each point up or down to the curve."""
    return np.abs(dots[:, 1] - np.interp(dots[:, 0], *curve.T))


def largest_tick(figure):
    ticks = figure.findall("svg/text[@text-anchor='end']")
    return max(abs(float(tick.text)) for tick in ticks)


def decays(names):
    random = np.random.default_rng(1)
    batch, t = np.repeat(names, 8), np.tile(np.linspace(0, 50, 8), len(names))
    y = np.repeat(random.uniform(1, 9, len(names)), 8) * np.exp(-0.06 * t)
    return {"batch": batch, "t": t, "y": y + random.normal(0, 0.005, len(t))}


PER_GROUP = ("top*exp(-k*t)", "--per-group", "top", "--set", "data.group=batch")


def test_each_group_has_its_curve_its_residuals_and_its_constants(lab):
    names = ["<img src=x>", "a&b", "c"]
    page = fit(lab, decays(names), *PER_GROUP)
    assert page.find(".//img") is None
    (figure,) = figures(page, "Fit by batch")
    assert [words(entry) for entry in figure.find("div")][:3] == names
    for colour in range(3):
        assert len(points(figure, colour)) == 8
        assert distances(points(figure, colour), line(figure, f"line c{colour}")).max() < 1
    assert largest_tick(figures(page, "Residuals")[0]) < 0.03
    assert "top" in {name.text for name in page.iter("mi")}
    listed = {words(row[0]): row for row in page.iter("tr")}
    for name in names:
        own = lab.result()["best"]["parameters"][f"top[{name}]"]
        assert float(listed[name][1].text) == pytest.approx(own["value"])
        assert float(listed[name][2].text) == pytest.approx(own["standard_error"], rel=0.06)


def test_of_hundreds_of_groups_a_stated_sample_is_drawn(lab):
    page = fit(lab, decays(range(400)), *PER_GROUP)
    assert "28 of the 400 groups" in words(page)
    assert "360 more groups" in words(page)
    assert len(figures(page, "Fit by batch")) == 4
    assert len(lab.read("report.html")) < 200_000


def test_a_search_with_groups_marks_the_validation_rows(lab):
    lab.write(decays(list("abcdefghi")))
    lab.run({"data.group": "batch", "data.validation": 0.2, "stop.generations": 5})
    panels = figures(report(lab), "Fit by batch")
    assert len(panels) == 2
    assert all("validation" in words(panel.find("div")) for panel in panels)


def test_a_chance_gets_a_calibration_plot_and_no_single_rows(lab):
    random = np.random.default_rng(1)
    a, b = random.uniform(-2, 2, (2, 4000))
    y = np.where(random.random(4000) < 1 / (1 + np.exp(-2 * a + b)), "<z>", "<a>")
    page = fit(lab, {"a": a, "b": b, "y": y}, "1/(1 + exp(p*a + q*b))", "--set", "loss=logistic")
    best = lab.result()["best"]
    assert 'the chance of "<z>"' in words(page)
    assert f"accuracy is {best['accuracy']:.1%} and the log loss {best['log_loss']:.4f}" in words(page)
    (figure,) = figures(page, "Calibration")
    assert len(points(figure)) == 20
    assert distances(points(figure), line(figure, "guide c1")).max() < 25
    assert max(len(points(figure)) for figure in page.iter("figure")) == 20


def test_the_residuals_of_counts_are_in_units_of_their_noise(lab):
    t = np.linspace(0, 12, 300)
    counts = np.random.default_rng(1).poisson(4000 * np.exp(-0.5 * t))
    page = fit(lab, {"t": t, "y": counts}, "exp(a - k*t)", "--set", "loss=poisson")
    assert 2 <= largest_tick(figures(page, "Residuals")[0]) <= 4
    assert figures(page, "Fit")[0].find("svg/g[@class='band c1']/path").get("d")


def test_units_stand_on_the_axes_and_beside_the_constants(lab):
    t = np.linspace(1, 9, 20)
    units = 'data.units={"t": "s", "y": "m"}'
    page = fit(lab, {"t": t, "y": 3.3 * t + 0.01 * np.sin(9 * t)}, "v*t", "--set", units)
    assert {"t (s)", "y (m)", "data − pick (m)"} <= {text.text for text in page.iter("text")}  # noqa: RUF001
    assert lab.result()["best"]["parameters"]["v"]["unit"] in {cell.text for cell in page.iter("td")}


def test_a_templates_parts_are_shown(lab):
    a, b = np.random.default_rng(1).uniform(1, 3, (2, 40))
    lab.write({"a": a, "b": b, "y": a * a + np.sin(b)})
    lab.run({"template": "F(a) + G(b)", "stop.generations": 5})
    assert {"F(a)", "G(b)"} <= {words(code).split(" = ")[0] for code in report(lab).iter("code")}


def test_the_proven_constraints_are_shown_with_their_domain(lab):
    x = np.linspace(1, 9, 30)
    lab.write({"x": x, "y": 2 * x})
    shape = {"increasing": ["x"], "range": [0, None], "domain": {"X": [None, 60]}}
    lab.run({"constraints": shape, "stop.generations": 5})
    assert [item.text for item in report(lab).iter("li")] == ['never falls as "x" grows', "is at least 0"]
    assert ["x", "1", "60"] in [[cell.text for cell in row] for row in report(lab).iter("tr")]
