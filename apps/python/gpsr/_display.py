"""A result as HTML, for notebooks."""

from collections.abc import Iterator
from html import escape
from typing import Any

from . import _native

DIGITS = 4
ALTERNATIVES = 3


def left_side(result: dict[str, Any]) -> str:
    """What a formula gives: the target, or the probability of its positive class."""
    return f"P({result['target']} = {result['classes'][1]})" if "classes" in result else str(result["target"])


def notes_on(result: dict[str, Any]) -> Iterator[str]:
    best = result["best"]
    for name, text in best.get("parts", {}).items():
        yield f"{name}({', '.join(best['part_arguments'][name])}) = {text}"
    for name, values in best.get("per_group", {}).items():
        span = f"from {min(values):.{DIGITS}g} to {max(values):.{DIGITS}g}"
        yield f"{name} has a value for each {result['config']['data']['group']}, {span}."
    if "noise" in result:
        yield result["noise"]["summary"]


def result_html(result: dict[str, Any]) -> str:
    """The pick, and the front with the pick in bold. Formulas are MathML, which needs no script."""
    variables = [
        (entry["column"], entry["symbol"], entry["reference"] if entry.get("kind") == "category" else None)
        for entry in result["variables"]
    ]
    measures = ("log_loss", "accuracy") if "classes" in result else ("mse", "r2")
    figures = [prefix + key for prefix in ("", "validation_") for key in measures if prefix + key in result["best"]]

    def formula(model: dict[str, Any]) -> str:
        own = [(name, name, None) for name in model.get("per_group", ())]
        return _native.mathml(model["expression"], variables + own, DIGITS)

    def figure(model: dict[str, Any], key: str) -> str:
        return "-" if model[key] is None else format(model[key], "z.6f" if key.endswith(("r2", "accuracy")) else ".3e")

    def row(model: dict[str, Any]) -> str:
        mark, style = ("pick", ' style="font-weight: bold"') if model == result["best"] else ("", "")
        cells = "".join(
            f"<td>{cell}</td>" for cell in (mark, model["complexity"], *(figure(model, k) for k in figures))
        )
        return f'<tr{style}>{cells}<td style="text-align: left">{formula(model)}</td></tr>'

    notes = [escape(note) for note in notes_on(result)]
    for model in result.get("alternatives", [])[:ALTERNATIVES]:
        notes.append(f"Or, with a weight of {model['weight']:.0%}: {formula(model)}")
    doubts = "".join(f"<p>{note}</p>" for note in notes)
    headings = "".join(f"<th>{heading}</th>" for heading in ("", "complexity", *figures))
    return (
        f'<div><p style="font-size: 1.3em">{escape(left_side(result))} = {formula(result["best"])}</p>{doubts}'
        f'<table><thead><tr>{headings}<th style="text-align: left">formula</th></tr></thead>'
        f"<tbody>{''.join(map(row, result['front']))}</tbody></table></div>"
    )
