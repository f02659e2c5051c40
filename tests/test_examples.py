"""The example studies are read, and name only commands, flags and files that exist."""

from importlib import import_module
from pathlib import Path, PurePath

import click
import pytest

import manikin
from manikin.cli.main import COMMANDS
from manikin.generators.registry import METHODS, make_generator
from manikin.schema.kinds import CodeSet
from manikin.studies.runs.plan import read_study

EXAMPLES = Path(__file__).parents[1] / "examples"
STUDIES = sorted(EXAMPLES.glob("*.toml"))


def test_each_paper_has_a_study():
    assert [study.stem for study in STUDIES] == ["comparison", "corgan", "nhs", "pregan", "uveitis"]


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.stem)
def test_every_step_is_a_valid_command(study, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    # What an earlier step would write is not there yet.
    convert = click.Path.convert
    monkeypatch.setattr(
        click.Path,
        "convert",
        lambda self, value, *rest: value if value[:7] == "results" else convert(self, value, *rest),
    )
    for step in read_study(study, PurePath("results")):
        name, *arguments = step.arguments(PurePath("results"))
        assert name in COMMANDS
        given = import_module(f"manikin.cli.{name}").command.make_context(name, arguments).params
        if given.get("method"):
            make_generator(given["method"], given["options"])
        for label in filter(None, given.get("methods", "").split(",")):
            assert label.partition(":")[0] in METHODS
        if name == "cohort":
            manikin.open_profile(given["profile"])


def test_the_stand_in_for_a_code_matrix_is_taken_for_one(tmp_path):
    cohort = manikin.build_cohort(EXAMPLES / "stand-ins/diagnoses.toml", rows=300, seed=1)
    cohort.write(tmp_path / "real.csv")
    kinds = manikin.inspect(tmp_path / "real.csv").schema.columns.values()
    assert [len(kind.columns) for kind in kinds if isinstance(kind, CodeSet)] == [32]
