"""DiVS and STILL: classifiers for tables and relational data, with reasons."""

from typing import TYPE_CHECKING, Any

from gramloom.runtime.lazy import Exports

# Names load on first use, so that a faulty file is refused without waiting for Numba.
_EXPORTS = Exports(__name__, __file__)
__all__ = _EXPORTS.names

if TYPE_CHECKING:
    from gramloom.relational.data.dataset import Dataset as Dataset
    from gramloom.relational.model import Model as Model
    from gramloom.relational.model import fit as fit
    from gramloom.relational.model import load_model as load_model
    from gramloom.relational.readers import load_data as load_data
    from gramloom.relational.readers.objects import from_facts as from_facts
    from gramloom.relational.readers.objects import from_objects as from_objects
    from gramloom.relational.results import Explanation as Explanation
    from gramloom.relational.results import Neighbour as Neighbour
    from gramloom.relational.results import Prediction as Prediction
    from gramloom.relational.results import Rule as Rule
    from gramloom.relational.results import Rules as Rules
    from gramloom.relational.results import Validation as Validation
    from gramloom.relational.validation import cross_validate as cross_validate


def __getattr__(name: str) -> Any:
    return _EXPORTS.load(name)
