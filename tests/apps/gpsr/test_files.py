"""Files as people save them, through the command. tests/engine/data has many more forms, on the reader alone."""

import gzip
import io
import re
import subprocess
import xml.etree.ElementTree as ElementTree
import zipfile

import numpy as np
import pytest
import sympy
from harness import noisy_waves

QUICK = {"stop.generations": 2, "population.size": 64}
ROWS = [(i / 4, round(1 + (i * 7 % 11) / 8, 3), round(i * i / 7 - 3, 2)) for i in range(1, 21)]


def table(separator=",", number=str, header=("µ", "b", "y"), end="\n", start=lambda _: ""):
    lines = [start(i) + separator.join(map(number, row)) for i, row in enumerate(ROWS, 1)]
    return end.join([*([separator.join(header)] if header else []), *lines, ""])


def decimal_comma(value):
    return str(value).replace(".", ",")


# Each form's bytes, and what the line about the file must say.
FORMS = {
    "excel": (table(end="\r\n").encode("utf-8-sig") + b",,\r\n", ""),
    "decimal commas": (table(";", decimal_comma), "decimal commas"),
    "tabs": (table("\t"), "tabs"),
    "aligned": (table(" ", "{:>10}".format), "spaces"),
    "utf-16": (table("\t", end="\r\n").encode("utf-16"), "UTF-16"),
    "windows-1252": (table().encode("cp1252"), "Windows-1252"),
    "tsv.gz": (gzip.compress(table("\t").encode()), "gzip"),
    "title": ("Run 7, March\n# rig B\n" + table(), "skipped 2 lines above the table"),
    "units": (table().replace("y\n", "y\nm,s,kg\n"), "skipped 1 line under the header"),
    "blank rows": (table(end="\n\n"), "blank lines"),
    "trailing separator": (table(end=",\n"), ""),
    "pandas": ("," + table(start=lambda i: f"{i - 1},"), "index column"),
    "r": (table(header=('""', '"µ"', '"b"', '"y"'), start=lambda i: f'"{i}",'), "index column"),
    "numpy": ("# made by savetxt\n# " + table(" ", "{:.18e}".format), "skipped 1 line above"),
    "fortran": (table("  ", lambda value: f"{value:14.7E}".replace("E", "D")), ""),
    "instrument": ("Model,DX-2\nGain,12\n\n[Data]\n" + table(end="\r\n") + "END\r\n", "below the table"),
    "old mac": (table(end="\r").encode("mac_roman"), "Macintosh"),
}


def save(lab, content, name="data.csv"):
    (lab.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_files_result(lab, form):
    content, note = FORMS[form]
    save(lab, table())
    clean = lab.run(QUICK, output="clean")
    save(lab, content, f"saved.{form}")
    result = lab.run(QUICK, data=f"saved.{form}")
    for field in ("rows", "variables", "data_hash", "front"):
        assert result[field] == clean[field]
    assert re.match(f'Read 20 rows .*2 inputs .*target "y".*{note}', lab.log)


def test_a_file_with_no_header_gives_the_same_losses(lab):
    save(lab, table(header=("x1", "x2", "x3")))
    clean = lab.run(QUICK, output="clean")
    save(lab, table(header=None))
    assert lab.run(QUICK)["front"] == clean["front"]
    assert "no header" in lab.log


def test_sympy_reads_each_name_as_its_own_variable(lab):
    names = ["N", "E", "I", "S", "gamma", "lambda", "pi", "sin", "x1", "x10"]
    columns = dict(zip(names, np.random.default_rng(1).uniform(1, 2, (10, 50)), strict=True))
    result = lab.search(columns | {"y": columns["x10"] * columns["lambda"] + columns["E"]})
    symbols = {variable["column"]: sympy.sympify(variable["symbol"]) for variable in result["variables"]}
    assert list(symbols) == names
    assert all(symbol.is_Symbol for symbol in symbols.values())
    assert len(set(symbols.values())) == 10
    assert (symbols["x1"].name, symbols["x10"].name) == ("x1", "x10")
    assert sympy.sympify(result["best"]["expression"]) == symbols["x10"] * symbols["lambda"] + symbols["E"]


def test_names_with_spaces_commas_and_units_stay_distinct(lab):
    values = np.random.default_rng(1).integers(1, 99, (40, 5))
    lines = [",".join(map(str, [*row, row[0] * row[3] - row[4]])) for row in values]
    save(lab, "\r\n".join(['\ufeffT (K),"flow, m3/s",RH %,a b,a_b,y', *lines, ""]))
    result = lab.run()
    symbols = {variable["column"]: variable["symbol"] for variable in result["variables"]}
    assert list(symbols) == ["T (K)", "flow, m3/s", "RH %", "a b", "a_b"]
    assert sympy.sympify(result["best"]["expression"]) == sympy.sympify(f"T_K*{symbols['a b']} - a_b")
    assert f'{symbols["a b"]} is the column "a b"' in lab.table


@pytest.mark.parametrize("cell", ["", "NaN", "NA", "inf", "#DIV/0!"])
def test_a_bad_cell_is_an_error_unless_its_row_may_be_dropped(lab, cell):
    save(lab, table() + f"1,{cell},2\n3,4,5\n")
    assert re.match('data.csv:22: column "b" .*data.missing', lab.refuse())
    assert lab.run(QUICK | {"data.missing": "drop"})["rows"] == 21
    assert "dropped 1 row" in lab.log


def test_text_and_dates_are_left_out_with_a_warning_unless_asked_for(lab):
    save(lab, "day,who," + table(start=lambda i: f"2024-05-{i:02},rig {'AB'[i % 2]},"))
    result = lab.run(QUICK)
    assert [variable["column"] for variable in result["variables"]] == ["µ", "b"]
    assert re.search('warning: .*"day" and "who"', lab.log)
    assert '"day" and "who"' in result["warnings"][0]
    asked = lab.run(QUICK | {"data.inputs": ["day", "who"]}, output="asked")
    assert [variable["symbol"] for variable in asked["variables"]] == ["day", "who_rig_A", "who_rig_B"]


def workbook():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as sheets:
        sheets.writestr("xl/workbook.xml", "<workbook/>")
    return archive.getvalue()


REFUSED = {
    "data.decimal": "x;y\n1;1,234\n2;2,468\n",
    "duplicate name": "a,a,y\n1,2,3\n",
    "data.csv:3: a ragged row": "a,b,y\n1,2,3\n4,5\n6,7,8\n",
    ".xlsx": workbook(),
    "Git LFS pointer": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
    "cut short": gzip.compress(table().encode())[:-20],
    "500 times its size": gzip.compress(b"x,y\n1,2\n") + gzip.compress(b"#" + b" " * 999_998 + b"\n") * 100,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(lab, cause):
    save(lab, REFUSED[cause])
    assert cause in lab.refuse()


def test_a_table_may_come_through_a_pipe(lab):
    process = lab.start(QUICK, data="/dev/stdin", stdin=subprocess.PIPE)
    process.stdin.write(table())
    lab.finish(process)
    assert lab.result()["rows"] == 20


def test_a_config_is_read_as_people_write_it_and_its_faults_are_named(lab):
    save(lab, table())
    save(lab, '\ufeff// mine\r\n{"data": {"path": "data.csv", "target": "b",},}', "run.json")
    assert lab.run(QUICK, data="run.json")["target"] == "b"
    assert 'Did you mean "stop.seconds"?' in lab.refuse({"stop.second": 1}, data="run.json", output="other")
    assert "cannot open" in lab.refuse(data="absent.csv", output="other")


def report(lab):
    """The page is well-formed enough for the strict parser."""
    return ElementTree.fromstring(lab.read("report.html"))


def test_hostile_names_stay_text(lab):
    names = ["<script>", "=1+1", "a_b%&", "*/"]
    target = '"></svg><img src=x onerror=alert(1)>'
    columns = dict(zip(names, np.random.default_rng(1).uniform(1, 2, (4, 40)), strict=True))
    lab.search(columns | {target: np.prod(list(columns.values()), axis=0)})
    page = report(lab)
    assert not {"script", "img"} & {element.tag for element in page.iter()}
    assert set(names) <= {element.text for element in page.iter("code")}
    assert target in {element.text for element in page.iter("text")}
    for row in lab.rows("front.csv"):
        assert re.fullmatch(r"[\w .+\-*/(),]+", row["expression"], re.ASCII)


def test_the_report_stands_alone_and_holds_the_run(lab):
    lab.write(noisy_waves(5000))
    result = lab.run(QUICK | {"stop.generations": 6, "constants.every": 2, "data.validation": 0.1})
    page = report(lab)
    assert not [name for element in page.iter() for name in element.attrib if name in ("src", "href")]
    assert len(lab.read("report.html")) < 300_000
    figures = {figure.findtext("figcaption").split(",")[0]: figure for figure in page.iter("figure")}
    assert list(figures) == ["Fit", "Along a", "Along b", "Residuals", "Front", "Convergence"]
    ticks = figures["Convergence"].find("svg/g[@class='ticks c1']/path").get("d")
    assert ticks.count("M") == result["fit_generations"] == 3
    rows = [row for row in list(page.iter("table"))[-1] if row.find("td/math") is not None]
    assert [int(row[1].text) for row in rows] == [model["complexity"] for model in result["front"]]
    assert [int(row[1].text) for row in rows if row[0].text == "pick"] == [result["best"]["complexity"]]
    assert result["data_hash"] in {element.text for element in page.iter("code")}

    save(lab, page.find(".//pre").text, "again.json")
    repeated = lab.run(dict.fromkeys(["seed", "stop.generations"]), data="again.json", output="again")
    assert repeated["front"] == result["front"]


def test_the_report_gives_the_standard_errors_of_least_squares(lab):
    x = np.linspace(1, 9, 50)
    y = 2.137 * x + 31.41 + np.random.default_rng(1).normal(0, 0.01, 50)
    lab.search({"x": x, "y": y}, {"functions": ["+", "*"], "limits.size": 5})
    values, covariance = np.polyfit(x, y, 1, cov=True)
    rows = [row for row in report(lab).iter("tr") if row.find("td/code") is not None]
    shown = sorted((float(row[1].text), float(row[2].text)) for row in rows)
    assert np.array(shown) == pytest.approx(np.column_stack([values, np.sqrt(np.diag(covariance))]), rel=0.05)


def test_statistics_below_the_rows_are_not_rows(lab):
    (lab.folder / "data.csv").write_text("sample,x,y\nA,1,3\nB,2,5\nC,3,7\nD,4,9\nE,5,11\nMean,3,7\nSD,1.58,3.16\n")
    assert lab.run()["rows"] == 5


def test_a_default_target_that_is_not_the_last_column_gets_a_warning(lab):
    lab.write({"a": [1, 2, 3], "b": [2, 4, 6], "c": [1, 5, 2]})
    assert 'the target is "b"' in lab.run({"data.inputs": ["a", "c"]})["warnings"][0]
