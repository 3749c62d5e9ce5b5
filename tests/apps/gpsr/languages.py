"""Runs each export in its own language. `inputs` has the values of each argument, in their order."""

import csv
import ctypes
import datetime
import json
import subprocess
import zipfile
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import sympy
from harness import GPSR, PATIENCE

OOXML = "http://schemas.openxmlformats.org"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def gpsr(*arguments, status=0):
    done = subprocess.run([GPSR, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def write_table(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def write_run(folder, *formulas, symbols="abc", **fields):
    """The results of a run whose front has these formulas, of complexity 1, 2 and so on. The last is the pick."""
    front = [{"expression": formula, "complexity": i + 1} for i, formula in enumerate(formulas)]
    variables = [{"column": symbol, "symbol": symbol} for symbol in symbols]
    result = {"format_version": 1, "target": "y", "variables": variables, "best": front[-1], "front": front}
    (folder / "result.json").write_text(json.dumps(result | fields))
    return folder


def predict(run, table, *options):
    header, *lines = gpsr("predict", run, table, *options).stdout.splitlines()
    assert header == "prediction"
    return [float(line) for line in lines]


def export(run, language, *options):
    return gpsr("export", run, "--format", language, *options).stdout


def in_python(run, inputs):
    module = {}
    exec(export(run, "python"), module)
    with np.errstate(invalid="ignore"):
        return list(np.atleast_1d(module["predict"](*inputs.values())))


def c_argument(value):
    return value.encode() if isinstance(value, str) else ctypes.c_double(value)


def in_c(run, inputs):
    (run / "model.c").write_text(export(run, "c"), encoding="utf-8")
    flags = ["-std=gnu99", "-pedantic", "-trigraphs", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, run / "model.c", "-o", run / "model.so", "-lm"], check=True)
    function = ctypes.CDLL(run / "model.so").predict
    function.restype = ctypes.c_double
    return [function(*map(c_argument, row)) for row in list(zip(*inputs.values(), strict=True)) or [()]]


def in_sympy(run, inputs):
    formula = sympy.sympify(export(run, "sympy"))
    assert {symbol.name for symbol in formula.free_symbols} == set(inputs)
    rows = list(zip(*inputs.values(), strict=True)) or [()]
    return [float(formula.subs(dict(zip(map(sympy.Symbol, inputs), row, strict=True)))) for row in rows]


def output_of(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fortran_array(values):
    if isinstance(values[0], str):
        texts = (" // ".join(['""', *(f"char({byte})" for byte in value.encode())]) for value in values)
        return f"[character({max(len(value.encode()) for value in values)}) :: {', '.join(texts)}]"
    return "[" + ", ".join(f"{value:.17e}".replace("e", "d") for value in values) + "]"


def in_fortran(run, inputs):
    source = export(run, "fortran").encode()
    assert max(map(len, source.splitlines())) <= 132
    (run / "model.f90").write_bytes(source)
    output_of(["gfortran", "-std=f2008", "-pedantic", "-Wall", "-Wextra", "-Werror", "-c", "model.f90"], run)
    arrays = map(fortran_array, inputs.values())
    (run / "main.f90").write_text(f"use gpsr_model\nprint '(es26.17e3)', predict({', '.join(arrays)})\nend\n")
    output_of(["gfortran", "-ffree-line-length-none", "main.f90", "model.o", "-o", "main"], run)
    return [float(word) for word in output_of([run / "main"], run).split()]


def matlab_column(values):
    if isinstance(values[0], str):
        return "{" + "; ".join(f"char({list(value.encode())})" for value in values) + "}"
    if isinstance(values[0], datetime.datetime):
        return "[" + "; ".join(f"datenum{value.timetuple()[:6]}" for value in values) + "]"
    if isinstance(values[0], datetime.timedelta):
        values = [value.total_seconds() for value in values]
    return "[" + "; ".join(str(value).lower() for value in values) + "]"


def in_matlab(run, inputs):
    (run / "predict.m").write_text(export(run, "matlab"), encoding="utf-8")
    call = f"y = predict({', '.join(map(matlab_column, inputs.values()))});"
    # The file must parse without the syntax that only Octave has.
    extension = "'Octave:language-extension'"
    strict = f"warning('error', {extension}); nargin('predict'); warning('off', {extension});"
    script = f"{strict} {call} assert(isreal(y)); fprintf('%.17g ', y)"
    return [float(word) for word in output_of(["octave-cli", "--norc", "--no-history", "--eval", script], run).split()]


def sheet_cell(value):
    """As a spreadsheet holds it: dates and times are numbers of days."""
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    if isinstance(value, datetime.datetime):
        value -= datetime.datetime(1899, 12, 30)
    if isinstance(value, datetime.timedelta):
        value /= datetime.timedelta(days=1)
    return f"<c><v>{value}</v></c>"


def pasted_row(line):
    cells = line.split("\t")
    return "".join(f"<c><f>{escape(cell[1:])}</f></c>" if cell[0] == "=" else f"<c><v>{cell}</v></c>" for cell in cells)


def write_workbook(path, rows, groups):
    """`rows` start at row 2 of the first sheet, and `groups` at row 1 of the sheet of that name."""

    def link(kind, *targets):
        kind = f"{OOXML}/officeDocument/2006/relationships/{kind}"
        links = "".join(f'<Relationship Id="r{i}" Type="{kind}" Target="{to}"/>' for i, to in enumerate(targets))
        return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{links}</Relationships>'

    def sheet(rows, first):
        lines = "".join(f'<row r="{number}">{row}</row>' for number, row in enumerate(rows, first))
        return f"<worksheet {main}><sheetData>{lines}</sheetData></worksheet>"

    main = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{OOXML}/officeDocument/2006/relationships"'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    types = f'<Override PartName="/xl/workbook.xml" ContentType="{kind}"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("[Content_Types].xml", f'<Types xmlns="{OOXML}/package/2006/content-types">{types}</Types>')
        book.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "sheet.xml", "groups.xml"))
        sheets = '<sheets><sheet name="a" sheetId="1" r:id="r0"/><sheet name="groups" sheetId="2" r:id="r1"/></sheets>'
        book.writestr("xl/workbook.xml", f"<workbook {main}>{sheets}</workbook>")
        book.writestr("xl/sheet.xml", sheet(rows, 2))
        book.writestr("xl/groups.xml", sheet(groups, 1))


def in_excel(run, inputs):
    """The formula is filled down column ZZ of an Excel workbook, which LibreOffice calculates. An error is NaN."""
    formula, *groups = export(run, "excel").splitlines()
    assert formula.startswith("=")
    table = list(zip(*inputs.values(), strict=True)) or [()]
    rows = []
    for number, row in enumerate(table, 2):
        first = f' ref="ZZ2:ZZ{len(table) + 1}">{escape(formula[1:])}' if number == 2 else ">"
        rows.append("".join(map(sheet_cell, row)) + f'<c r="ZZ{number}"><f t="shared" si="0"{first}</f></c>')
    write_workbook(run / "book.xlsx", rows, map(pasted_row, groups))
    profile = f"-env:UserInstallation={(run.parent / 'office').as_uri()}"
    output_of(["soffice", profile, "--headless", "--convert-to", "fods", "book.xlsx"], run)
    first_sheet = ElementTree.parse(run / "book.fods").find(f".//{{{ODF}:table:1.0}}table")
    lines = first_sheet.iterfind(f".//{{{ODF}:table:1.0}}table-row")
    formulas = (line.findall(f"*[@{{{ODF}:table:1.0}}formula]") for line in lines)
    return [float(cells[-1].get(f"{{{ODF}:office:1.0}}value", "nan")) for cells in formulas if cells]
