"""Counts the parts of formulas, for the prior over forms in engine/forms/prior.cpp.

usage: count_forms.py FILE, which has a formula on each line, in SymPy's syntax
"""

import sys
from collections import Counter
from pathlib import Path

import sympy

Counts = Counter[str]


def exponent_kind(exponent: sympy.Expr) -> str:
    if exponent in (1, -1, 2, -2):
        return str(exponent)
    if exponent.is_Rational and exponent.q <= 2:
        return "other whole" if exponent.q == 1 else ("1/2 or -1/2" if abs(exponent.p) == 1 else "other half")
    return "third or quarter" if exponent.is_Rational and exponent.q <= 4 else "free"


def count_sum(formula: sympy.Expr, place: str, counts: Counts) -> None:
    terms = [term for term in sympy.Add.make_args(formula) if term.free_symbols]
    counts["sums"] += 1
    counts["terms"] += len(terms)
    for term in terms:
        for factor in sympy.Mul.make_args(term):
            if factor.free_symbols:
                count_factor(factor, place, counts)


def count_factor(factor: sympy.Expr, place: str, counts: Counts) -> None:
    base, exponent = (factor.base, factor.exp) if factor.is_Pow else (factor, sympy.S.One)
    kind = "input" if base.is_Symbol else (type(base).__name__ if base.is_Function else "bracket")
    counts["factors"] += 1
    counts[f"exponent {exponent_kind(exponent)}"] += 1
    counts[f"{place}: {kind}"] += 1
    if base.is_Function:
        count_sum(base.args[0], place if kind == "Abs" else "inside a function", counts)
    elif not base.is_Symbol:
        count_sum(base, place, counts)


def main() -> None:
    counts: Counts = Counter()
    for line in Path(sys.argv[1]).read_text().splitlines():
        count_sum(sympy.sympify(line), "outside functions", counts)
    for name, count in sorted(counts.items()):
        print(f"{count:5} {name}")


if __name__ == "__main__":
    main()
