"""Arguments that mean the same in every command."""

from typing import Annotated

from cyclopts import Parameter

OUTPUT = Parameter(name=["--output", "-o"])
COUNT = Parameter(name=["--count", "-n"])

Flag = Annotated[bool, Parameter(show_default=False)]
GrammarFile = Annotated[str, Parameter(help="A grammar file; its extension names the format.")]
Dialect = Annotated[
    str | None,
    Parameter(help="A BNF file's dialect: classic, ponyge2, sge or grape. Needed only where they disagree."),
]
Variables = Annotated[int | None, Parameter(help="The number of inputs, for GE_RANGE:dataset_n_vars in BNF.")]
SampleFiles = Annotated[str, Parameter(help="Files or folders of strings, or - for standard input.")]
SampleFormat = Annotated[
    str | None,
    Parameter(help="The samples' format: text, whole, abbadingo, jsonl or csv. Worked out by default."),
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
