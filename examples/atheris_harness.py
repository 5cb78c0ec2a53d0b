"""Coverage-guided fuzzing of outline.py: `python examples/atheris_harness.py GRAMMAR CORPUS_FOLDER -runs=20000`."""

import sys

import atheris

import gramloom

with atheris.instrument_imports(include=["outline"]):
    import outline

mutator = gramloom.Mutator(gramloom.load_grammar(sys.argv.pop(1)), gramloom.load_samples(sys.argv[1]))


def run(data):
    if data:  # libFuzzer always tries the empty input
        outline.convert(data.decode())


atheris.Setup(sys.argv, run, custom_mutator=mutator.mutate_bytes)
atheris.Fuzz()
