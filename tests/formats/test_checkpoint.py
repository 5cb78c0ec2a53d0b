import errno
import math
import os

import numpy as np
import pytest

from gramloom import GramloomError
from gramloom.formats.checkpoint import Checkpoint, fingerprint

DESCRIPTION = {"seed": 1, "the samples": fingerprint(["a", "b"]), "sizes": (1, 2)}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "run.ckpt"
    arrays = {"keys": np.array([2**64 - 1], np.uint64), "none": np.zeros((3, 0), np.float32)}
    Checkpoint(path, "learn", DESCRIPTION).save(
        {"best": math.inf, "text": "é\ud800\n", "n": np.int64(3)}, arrays
    )
    return path


def test_state_and_arrays_come_back(saved):
    state, arrays = Checkpoint(saved, "learn", DESCRIPTION).load()
    assert state == {"best": math.inf, "text": "é\ud800\n", "n": 3}
    assert arrays["keys"].tolist() == [2**64 - 1] and arrays["keys"].flags.writeable
    assert (arrays["none"].shape, arrays["none"].dtype) == ((3, 0), np.float32)


def test_a_new_run_has_nothing_to_load(tmp_path):
    (tmp_path / "empty").touch()
    assert [
        Checkpoint(path, "learn", {}).load() for path in (None, tmp_path / "new", tmp_path / "empty")
    ] == [None] * 3
    with pytest.raises(GramloomError, match="folder does not exist"):
        Checkpoint(tmp_path / "no" / "file", "learn", {})


def test_another_run_is_refused_with_the_difference(saved):
    other = DESCRIPTION | {"seed": 2, "the samples": fingerprint(["ab"])}
    with pytest.raises(GramloomError, match="seed was 1 and is now 2; the samples changed"):
        Checkpoint(saved, "learn", other).load()
    with pytest.raises(GramloomError, match="of learn, not of evolve"):
        Checkpoint(saved, "evolve", DESCRIPTION).load()


def test_every_cut_and_every_changed_byte_is_refused(saved):
    whole, checkpoint = saved.read_bytes(), Checkpoint(saved, "learn", DESCRIPTION)
    for at in range(1, len(whole)):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :]):
            saved.write_bytes(data)
            with pytest.raises(GramloomError, match=r"cut short or changed|not a checkpoint|format version"):
                checkpoint.load()


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(saved, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    whole = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    Checkpoint(saved, "learn", DESCRIPTION).save("later")
    assert saved.read_bytes() == whole and list(saved.parent.iterdir()) == [saved]
    assert "no space left on device" in caplog.text
