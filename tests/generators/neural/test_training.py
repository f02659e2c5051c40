"""The shared loop: seeds, progress, checkpoints and collapse."""

import os
import subprocess
import sys

import msgspec
import numpy as np
import pytest
import torch
from clinic import clinic

import manikin
from manikin.encoding.variables import EncodedRows, Variable
from manikin.generators.neural.base import Neural
from manikin.generators.neural.record import find_collapse
from manikin.generators.neural.training import loop
from manikin.generators.registry import METHODS, make_generator
from manikin.runtime.errors import ManikinError
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import listening

NEURAL = [name for name, method in METHODS.items() if issubclass(method, Neural)]
BRIEF = {"steps": 4, "batch": 32}


class Interrupted(Exception):
    pass


@pytest.fixture
def checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("MANIKIN_CHECKPOINTS", str(tmp_path / "kept"))
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    return tmp_path / "kept"


def encoded(seed=0):
    random = np.random.default_rng(seed)
    number = random.integers(0, 20, 300)
    symbols = np.array([number, number // 7, random.integers(0, 2, 300)], np.uint8)
    variables = [Variable(np.arange(20.0)), *(Variable(np.full(n, np.nan)) for n in (3, 2))]
    return EncodedRows(variables, symbols, [None] * 3, None)


def as_bytes(fitted):
    return msgspec.msgpack.encode(fitted, enc_hook=np.ndarray.tobytes)


def progress_of(fit, stop_at=None):
    seen = []

    def listen(step, done, _):
        if (step, done) == ("Training", stop_at):
            raise Interrupted
        seen.append((step, done))

    with listening(listen):
        return fit(), seen


def interrupt(fit):
    with pytest.raises(Interrupted):
        progress_of(fit, stop_at=2)


@pytest.mark.parametrize("method", NEURAL)
def test_a_resumed_run_equals_an_unbroken_one_and_leaves_nothing(method, checkpoints):
    def fit():
        return make_generator(method, BRIEF).fit(encoded(), 1)

    unbroken = fit()
    interrupt(fit)
    (left,) = checkpoints.iterdir()
    assert os.name == "nt" or not left.stat().st_mode & 0o077
    resumed, seen = progress_of(fit)
    assert seen[:2] == [("Training", 2), ("Training", 3)]
    assert as_bytes(resumed) == as_bytes(unbroken)
    assert [curve.steps for curve in resumed.record.curves][-1] == [1, 2, 3, 4]
    assert not list(checkpoints.iterdir())


def test_a_checkpoint_serves_only_its_own_run_and_only_if_whole(checkpoints):
    def fit(rows=0, seed=1, **options):
        return make_generator("vae", BRIEF | options).fit(encoded(rows), seed)

    interrupt(fit)
    for other in {"rows": 1}, {"seed": 2}, {"learning_rate": 0.01}:
        assert progress_of(lambda other=other: fit(**other))[1][0] == ("Training", 0)
    (left,) = checkpoints.iterdir()
    left.write_bytes(left.read_bytes()[:-999])
    assert progress_of(fit)[1][0] == ("Training", 0)


def test_an_abandoned_checkpoint_is_cleared_away_and_other_files_are_not(checkpoints):
    interrupt(lambda: make_generator("vae", BRIEF).fit(encoded(), 1))
    (checkpoints / "notes.txt").touch()
    for path in checkpoints.iterdir():
        os.utime(path, (0, 0))
    make_generator("vae", BRIEF).fit(encoded(), 2)
    assert [path.name for path in checkpoints.iterdir()] == ["notes.txt"]


def test_training_goes_on_where_no_checkpoint_can_be_written(checkpoints):
    checkpoints.write_text("a file, where a folder should be")
    assert make_generator("vae", BRIEF).fit(encoded(), 1).record.curves[0].steps[-1] == 4


def test_fits_side_by_side_give_what_they_give_alone():
    def fit(method):
        return as_bytes(make_generator(method, BRIEF).fit(encoded(), 1))

    with torch.random.fork_rng():
        torch.manual_seed(0)
        alone = list(map(fit, NEURAL))
        assert list(parallel_map(fit, NEURAL)) == alone


def test_a_loss_that_is_no_number_stops_the_run(checkpoints):
    phase = loop.Phase("Training", 3, lambda done, _: {"Loss": torch.tensor(0.5 - done).log()})
    with (
        pytest.raises(ManikinError, match="collapsed"),
        loop.begin(1, checkpoints / "c.npz") as run,
    ):
        run.run([phase])
    assert not list(checkpoints.iterdir())


@pytest.mark.parametrize("method", ["medgan", "transformer"])
def test_a_run_that_is_thrown_off_is_called_collapsed(method):
    options = {"steps": 3, "learning_rate": 1} | {"medgan": {"decoder_rate": 1}}.get(method, {})
    assert make_generator(method, options).fit(encoded(), 1).record.collapse


def test_each_kind_of_collapse_is_named_and_a_faithful_sample_is_not():
    random = np.random.default_rng(0)
    real, alike = random.normal(size=(2, 1000, 1)) + random.normal(size=(2, 1000, 12))
    assert find_collapse(real, alike) is None
    assert "vary" in find_collapse(real, alike / 3)
    assert "different rows" in find_collapse(real, np.tile(alike[:20], (50, 1)))
    assert "correlations" in find_collapse(real, random.permuted(alike, axis=0))


def test_a_saved_model_samples_without_pytorch(tmp_path):
    for method in "corgan", "transformer":
        manikin.fit(clinic(100), method=method, options=BRIEF, seed=1).save(tmp_path / method)
    script = (
        "import sys; sys.modules['torch'] = None; import manikin\n"
        "print([len(manikin.load(path).sample(7, seed=1)) for path in sys.argv[1:]])\n"
        "try: manikin.fit(manikin.load(sys.argv[1]).sample(seed=1), method='vae', seed=1)\n"
        "except Exception as error: print(error)"
    )
    said = subprocess.check_output([sys.executable, "-c", script, *tmp_path.iterdir()], text=True)
    assert said.startswith("[7, 7]\nThe method vae needs the neural extra.")
