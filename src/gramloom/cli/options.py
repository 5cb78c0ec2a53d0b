"""Arguments that mean the same in every command."""

from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from gramloom.errors import GramloomError

if TYPE_CHECKING:
    from gramloom.runtime.user_code.calls import Code

OUTPUT = Parameter(name=["--output", "-o"])
COUNT = Parameter(name=["--count", "-n"])

Flag = Annotated[bool, Parameter(show_default=False)]
GrammarFile = Annotated[str, Parameter(help="A grammar file; its extension names the format.")]
Dialect = Annotated[
    str | None,
    Parameter(
        help="A BNF file's dialect: classic, ponyge2, sge or grape. Needed only where they disagree. "
        "For ANTLR, no-code leaves out all embedded code."
    ),
]
Start = Annotated[str | None, Parameter(help="The rule to start from, in place of the grammar's own.")]
Variables = Annotated[int | None, Parameter(help="The number of inputs, for GE_RANGE:dataset_n_vars in BNF.")]
SampleFiles = Annotated[str, Parameter(help="Files or folders of strings, or - for standard input.")]
SampleFormat = Annotated[
    str | None,
    Parameter(
        help="The samples' format: text, whole, abbadingo, pautomac, jsonl or csv. Worked out by default."
    ),
]
Encoding = Annotated[
    str | None, Parameter(help="The encoding of the input files, such as cp932. Worked out by default.")
]
Seed = Annotated[int, Parameter(help="The seed of every random choice.")]
TimeLimit = Annotated[float, Parameter(help="Stop after this many seconds, and keep the best so far.")]
Jobs = Annotated[int | None, Parameter(help="How many cores to use. All of them by default.")]
Scheduler = Annotated[
    str | None, Parameter(help="Spread the work over the Dask cluster whose scheduler has this address.")
]
Checkpoint = Annotated[
    str | None, Parameter(help="Save the run in this file as it goes, and resume from it if it exists.")
]
Json = Annotated[bool, Parameter(help="Print the result as JSON.", show_default=False)]
Quiet = Annotated[bool, Parameter(help="Print no progress and no remarks.", show_default=False)]
Workdir = Annotated[
    str | None,
    Parameter(help="Run your command or function in this folder. By default it runs in a scratch folder."),
]


def named_code(option: str, command: str | None, function: str | None, workdir: str | None) -> "Code | None":
    """What a pair of options such as --oracle and --oracle-python names."""
    from gramloom.runtime.user_code.commands import Command
    from gramloom.runtime.user_code.functions import FileFunction

    if command is not None and function is not None:
        raise GramloomError(f"there can be one {option}; give --{option} or --{option}-python")
    if function is not None:
        return FileFunction(function, workdir)
    return None if command is None else Command(command, workdir)
