"""Estimators for scikit-learn. They take arrays and data frames, with text columns and missing values."""

from typing import TYPE_CHECKING, Any

from gramloom.runtime.lazy import Exports

# Names load on first use, so that one estimator does not wait for another's learner.
_EXPORTS = Exports(__name__, __file__)
__all__ = _EXPORTS.names

if TYPE_CHECKING:
    from gramloom.sklearn.divs import DiVSClassifier as DiVSClassifier
    from gramloom.sklearn.evolved import GrammarClassifier as GrammarClassifier
    from gramloom.sklearn.evolved import GrammarRegressor as GrammarRegressor
    from gramloom.sklearn.evolved import NetworkClassifier as NetworkClassifier


def __getattr__(name: str) -> Any:
    try:
        return _EXPORTS.load(name)
    except ModuleNotFoundError as error:
        if error.name != "sklearn":
            raise
        raise ImportError(f'{name} needs scikit-learn; run pip install "gramloom[sklearn]"') from None


def __dir__() -> list[str]:
    return __all__
