"""A result as HTML, for notebooks."""

from html import escape
from typing import Any

from . import _native

DIGITS = 4
ALTERNATIVES = 3


def result_html(result: dict[str, Any]) -> str:
    """The pick, and the front with the pick in bold. Formulas are MathML, which needs no script."""
    variables = [
        (entry["column"], entry["symbol"], entry["reference"] if entry.get("kind") == "category" else None)
        for entry in result["variables"]
    ]
    figures = [key for key in ("mse", "r2", "validation_mse", "validation_r2") if key in result["best"]]

    def formula(model: dict[str, Any]) -> str:
        return _native.mathml(model["expression"], variables, DIGITS)

    def figure(model: dict[str, Any], key: str) -> str:
        return "-" if model[key] is None else format(model[key], "z.6f" if key.endswith("r2") else ".3e")

    def row(model: dict[str, Any]) -> str:
        mark, style = ("pick", ' style="font-weight: bold"') if model == result["best"] else ("", "")
        cells = "".join(
            f"<td>{cell}</td>" for cell in (mark, model["complexity"], *(figure(model, k) for k in figures))
        )
        return f'<tr{style}>{cells}<td style="text-align: left">{formula(model)}</td></tr>'

    notes = [escape(result["noise"]["summary"])] if "noise" in result else []
    for model in result.get("alternatives", [])[:ALTERNATIVES]:
        notes.append(f"Or, with a weight of {model['weight']:.0%}: {formula(model)}")
    doubts = "".join(f"<p>{note}</p>" for note in notes)
    headings = "".join(f"<th>{heading}</th>" for heading in ("", "complexity", *figures))
    return (
        f'<div><p style="font-size: 1.3em">{escape(result["target"])} = {formula(result["best"])}</p>{doubts}'
        f'<table><thead><tr>{headings}<th style="text-align: left">formula</th></tr></thead>'
        f"<tbody>{''.join(map(row, result['front']))}</tbody></table></div>"
    )
