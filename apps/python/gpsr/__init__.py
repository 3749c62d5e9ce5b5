"""Symbolic regression on CUDA and vectorized CPUs: finds the formula behind a table of numbers."""

from . import _native
from ._classifier import SymbolicClassifier
from ._constants import FittedFormula, fit_constants
from ._fit import FormulaFit, fit_formula
from ._regressor import SymbolicRegressor

__all__ = [
    "FittedFormula",
    "FormulaFit",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "__version__",
    "fit_constants",
    "fit_formula",
]
__version__: str = _native.version

# Pickles name a class by its module, and the private modules must stay free to move.
FittedFormula.__module__ = FormulaFit.__module__ = SymbolicClassifier.__module__ = SymbolicRegressor.__module__ = (
    __name__
)
