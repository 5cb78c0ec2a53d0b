"""Estimators for scikit-learn. They take arrays and data frames, with text columns and missing values."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that one estimator does not wait for another's learner.
_HOMES = {
    "DiVSClassifier": "divs",
    "GrammarClassifier": "evolved",
    "GrammarRegressor": "evolved",
    "NetworkClassifier": "evolved",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from gramloom.sklearn.divs import DiVSClassifier as DiVSClassifier
    from gramloom.sklearn.evolved import GrammarClassifier as GrammarClassifier
    from gramloom.sklearn.evolved import GrammarRegressor as GrammarRegressor
    from gramloom.sklearn.evolved import NetworkClassifier as NetworkClassifier


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gramloom.sklearn' has no attribute {name!r}")
    try:
        return getattr(import_module(f"gramloom.sklearn.{_HOMES[name]}"), name)
    except ModuleNotFoundError as error:
        if error.name != "sklearn":
            raise
        raise ImportError(f'{name} needs scikit-learn; run pip install "gramloom[sklearn]"') from None


def __dir__() -> list[str]:
    return __all__
