"""Loading a grammar from any file that defines one: a grammar file, or a categorial lexicon."""

import logging

from gramloom.formats import grammars
from gramloom.formats.grammars.bnf_dialects import DataSizes
from gramloom.formats.text import PathLike, suffix
from gramloom.grammar.model import Grammar
from gramloom.grammar.rewriting import starting_at

log = logging.getLogger(__name__)


def load_grammar(
    path: PathLike,
    format: str | None = None,
    *,
    start: str | None = None,
    dialect: str | None = None,
    variables: int | DataSizes | None = None,
) -> Grammar:
    """Read and check a grammar file. A `.ccg` lexicon gives the grammar of `categorial.to_grammar`.

    `start` names a rule to start from, in place of the grammar's own.

    Two settings matter to BNF alone. `dialect` is classic, ponyge2, sge or grape; without it, the dialects that
    can read the file must agree. `variables` is the number of input columns, for `GE_RANGE:dataset_n_vars`, or a
    `DataSizes`, which also serves `dataset_n_is` and `dataset_n_os`.

    Args:
        path: The file.
        format: A format's extension, where the file's own does not name it.
    """
    if (format or suffix(path)).lower().removeprefix(".") != "ccg":
        return grammars.load_grammar(path, format, start=start, dialect=dialect, variables=variables)
    from gramloom.categorial import load_lexicon, to_grammar  # other formats do not wait for these

    lexicon = load_lexicon(path)
    grammar = starting_at(to_grammar(lexicon), start)
    if left_out := sorted(lexicon.rules.names - lexicon.rules.context_free().names):
        log.warning(
            "%s: as a grammar it leaves out %s; ccg parse has them", lexicon.source, ", ".join(left_out)
        )
    return grammar
