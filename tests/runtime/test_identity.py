import ast
import runpy
import sys

import pytest

from gramloom import FileFunction
from gramloom.formats.checkpoint import Checkpoint, code_fingerprint, fingerprint
from gramloom.runtime.user_code.identity import code_identity

SOURCE = """
LIMIT = 3
class Box:
    def size(self, *parts, sign=None): return -len(parts)
def score(text, weight=2):
    return weight * len([c for c in text if c in {"a", "b"}]) + LIMIT
"""


def both(tmp_path, source):
    (tmp_path / "f.py").write_text(source)
    return FileFunction(f"{tmp_path}/f.py:score"), runpy.run_path(f"{tmp_path}/f.py")["score"]


def fingerprints(tmp_path, source):
    return [code_fingerprint(code) for code in both(tmp_path, source)]


def test_a_fingerprint_is_the_same_under_every_python(tmp_path):
    assert fingerprints(tmp_path, SOURCE) == [
        "sha256:a9ce95bde34f8b1beccf40024e0dfa35",
        "sha256:8c0eeb6fcea305eec16fce7fab06a56d",
    ]


@pytest.mark.parametrize(("old", "new"), [("+ LIMIT", "- LIMIT"), ("= 3", "= 40"), ("weight=2", "weight=50")])
def test_an_edit_counts_and_a_comment_does_not(tmp_path, old, new):
    before = fingerprints(tmp_path, SOURCE)
    assert fingerprints(tmp_path, "# A note.\n" + SOURCE) == before
    assert not set(fingerprints(tmp_path, SOURCE.replace(old, new))) & set(before)


def test_what_earlier_versions_stored_still_matches(tmp_path):
    for code in both(tmp_path, SOURCE):
        stored = fingerprint(*code_identity(code, as_before=True)[1])
        Checkpoint(tmp_path / "run", "evolve", {"code": stored}).save("state")
        assert (
            Checkpoint(tmp_path / "run", "evolve", {"code": code_fingerprint(code)}).load().state == "state"
        )
    if sys.version_info[:2] == (3, 11):
        assert code_identity(both(tmp_path, SOURCE)[0])[1] == [ast.dump(ast.parse(SOURCE))]
