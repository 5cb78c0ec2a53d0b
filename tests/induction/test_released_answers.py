import json
import shutil
from pathlib import Path

import pytest


@pytest.mark.parametrize("name", ["sums.ckpt", "sums-0.2.0.ckpt"])
def test_saved_answers_are_kept_when_examples_are_added(name, tmp_path, command):
    def saved():
        return dict(json.loads(Path(name).read_text().split("\n")[1])["state"]["answers"])

    shutil.copytree(Path(__file__).parents[1] / "released" / "learn", tmp_path, dirs_exist_ok=True)
    before = saved()
    Path("more.txt").write_text("8*9\n")
    line = ["learn", "sums.txt", "more.txt", "--oracle-python", "oracle.py:check", "--checkpoint", name]
    assert command(*line)[0] == 0 and before.items() < saved().items()
