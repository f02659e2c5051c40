import shlex
import subprocess
import sys
import time
from pathlib import Path, PurePath

import filelock
import pytest
from clinic import clinic

import manikin
from manikin.cli.main import main
from manikin.studies.runs.keeping import hashes, input_hashes
from manikin.studies.runs.plan import read_study

STUDY = """
seed = 4

[[steps]]
name = "fit"
command = "fit"
inputs = ["patients.csv"]
grid = { method = ["independent", "cart"] }

[[steps]]
name = "draw"
command = "sample"
inputs = ["@fit"]
output = "rows.csv"
options = { rows = 50, where = ["sex=F"] }
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clinic(200).write_csv("patients.csv")
    Path("study.toml").write_text(STUDY)
    return Path("study.toml")


def states(study):
    return "".join(outcome.state[0] for outcome in manikin.run_study(study).outcomes)


def test_only_what_changed_is_done_again(study):
    assert states(study) == "dddd"
    assert states(study) == "kkkk"
    Path("study-results/draw.method-cart/rows.csv").write_text("edited")
    assert states(study) == "kkkd"
    clinic(201).write_csv("patients.csv")
    study.write_text(STUDY.replace('"independent", "cart"', '"independent", "carts"'))
    assert states(study) == "dfds"
    left = {path.name for path in Path("study-results").iterdir() if path.name != ".lock"}
    assert left == {"fit.method-independent", "draw.method-independent", "earlier results"}


def test_a_killed_study_ends_like_one_left_alone(study):
    alone = manikin.run_study(study, "alone").folder
    program = [sys.executable, "-c", "import manikin; manikin.run_study('study.toml')"]
    with subprocess.Popen(program) as running:
        while running.poll() is None and not list(Path("study-results").glob("fit*")):
            time.sleep(0.01)
        running.kill()
    assert "k" in states(study)
    results = {
        name: digest for name, digest in hashes(Path("study-results")).items() if "rows" in name
    }
    assert len(results) == 2 and results.items() <= hashes(alone).items()


def test_a_command_writes_the_study_that_repeats_it(study):
    command = "fit patients.csv -o first --method cart --set leaf_patients=9 --save-study in/s.toml"
    assert main(shlex.split(command)) == 0
    assert main(["run", "in/s.toml"]) == 0
    assert Path("in/s-results/fit/first").read_bytes() == Path("first").read_bytes()


def test_two_runs_do_not_share_a_folder(study):
    Path("study-results").mkdir()
    with (
        filelock.FileLock("study-results/.lock"),
        pytest.raises(manikin.ManikinError, match="Another"),
    ):
        manikin.run_study(study)


def test_steps_from_different_cells_of_a_grid_are_not_mixed(study):
    study.write_text(
        STUDY + '[[steps]]\nname = "both"\ncommand = "audit"\ninputs = ["@fit", "@draw"]'
    )
    assert [step.inputs for step in read_study(study, PurePath("r"))[4:]] == [
        (f"r/fit.method-{method}/out", f"r/draw.method-{method}/rows.csv")
        for method in ("independent", "cart")
    ]


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("@fit", "@fits", "Did you mean 'fit'"),
        ('"draw"', '"fit"', "Two steps are named"),
        ('"draw"', '"../draw"', "cannot name a step"),
        ("rows.csv", "../patients.csv", "plain name"),
        ("rows = 50", "force = true", "sets `force` itself"),
        ("inputs =", "input =", "unknown field"),
        ("seed = 4", "version = 2", "newer"),
        ("method = ", f"seed = {list(range(101))}, rows = {list(range(101))}, method = ", "limit"),
    ],
)
def test_a_wrong_study_names_the_cause(study, right, wrong, cause):
    study.write_text(STUDY.replace(right, wrong))
    with pytest.raises(manikin.ManikinError, match=cause):
        manikin.run_study(study)


@pytest.mark.parametrize(
    ("entry", "file"),
    [
        ('options = { methods = "causal:graph=graph.toml,cart" }', "graph.toml"),
        ('options = { set = ["graph=graph.toml"] }', "graph.toml"),
        ('inputs = ["sqlite:///ward.db"]', "ward.db-wal"),
    ],
)
def test_a_file_that_a_step_reads_indirectly_is_among_its_inputs(study, entry, file):
    study.write_text(f'[[steps]]\nname = "one"\ncommand = "compare"\n{entry}')
    (step,), home = read_study(study, PurePath("r")), Path.cwd()
    Path("ward.db").touch()
    Path(file).write_text("before")
    before = input_hashes(step, home, home / "r")
    Path(file).write_text("after")
    assert input_hashes(step, home, home / "r") != before


def test_a_methods_option_may_name_an_earlier_step(study):
    study.write_text(STUDY.replace('where = ["sex=F"]', 'set = "graph=@fit"'))
    assert ("set", "graph=r/fit.method-cart/out") in read_study(study, PurePath("r"))[-1].options


def test_long_labels_keep_their_start_and_stay_apart(study):
    shared = '"calibrate=false", "batch_norm=false", "minibatch=none"'
    cells = f'[{shared}, "pretrain=false"], [{shared}, "pretrain=true"]'
    study.write_text(f'[[steps]]\nname = "fit"\ncommand = "fit"\ngrid.set = [{cells}]')
    first, second = (step.name for step in read_study(study, PurePath("r")))
    assert first != second
    assert first[:-8] == second[:-8] == "fit.set-calibrate=false+batch_norm=false+minibatch=none-"
