import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from clinic import clinic

from manikin.cli.bars import progress_bars
from manikin.cli.main import COMMANDS, main
from manikin.runtime.progress import report

README = Path(__file__).parents[2] / "README.md"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    death = (pl.col("age") + pl.col("drugs") % 60 > 90).cast(int)
    clinic(2400).with_columns(death=death).write_csv("patients.csv")
    return tmp_path


def python(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout


def test_inspect_fit_and_sample(folder, capsys):
    assert main(shlex.split("inspect patients.csv -o schema.toml")) == 0
    assert "total == ward + drugs" in capsys.readouterr().out
    assert (
        main(shlex.split("fit patients.csv -o m --schema schema.toml --set trees=9 --seed 1")) == 0
    )
    (folder / "patients.csv").unlink()
    assert main(shlex.split("sample m -o rows.parquet --rows 30 --where sex=M --seed 1")) == 0
    assert pl.read_parquet("rows.parquet")["sex"].to_list() == ["M"] * 30


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit nowhere.csv -o m", "does not exist"),
        ("fit patients.csv", "Missing option"),
        ("fit patients.csv -o m --sed 1", "--seed"),
        ("fit patients.csv -o m --seed x", "not a valid integer"),
        ("fit patients.csv -o m --set trees", "OPTION=VALUE"),
        ("fit patients.csv -o m --patient who", "who"),
        ("fit patients.csv -o patients.csv --force", "replace an input"),
        ("sample patients.csv -o rows.csv", "no Manikin model"),
        ("fitt patients.csv", "No such command"),
    ],
)
def test_bad_usage_gets_one_line_and_leaves_nothing(folder, capsys, line, cause):
    assert main(shlex.split(line)) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert [path.name for path in folder.iterdir()] == ["patients.csv"]


def test_a_fault_is_reported_without_its_message(folder, capsys, monkeypatch):
    def broken(*_, **__):
        raise ValueError("Mrs Zzyzx")

    monkeypatch.setattr("manikin.studies.table_inputs.infer_schema", broken)
    assert main(["inspect", "patients.csv"]) == 3
    message = capsys.readouterr().err
    assert "ValueError" in message and "Zzyzx" not in message


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples(capsys, command):
    assert main([*command.split(), "--help"]) == 0
    assert f"  manikin {command}" in capsys.readouterr().out


def test_help_loads_nothing_heavy():
    code = "from manikin.cli.main import main; import sys; main(['--help']); print(*sys.modules)"
    assert not {"numpy", "polars", "rich"} & set(python(code).split())


def test_the_main_job_needs_no_development_package(folder):
    absent = "import sys; sys.modules.update(dict.fromkeys(['pandas', 'pyarrow', 'openpyxl']))"
    run = "from manikin.cli.main import main; main('synth patients.csv -o out --seed 1'.split())"
    assert "Verdict: pass" in python(f"{absent}; {run}")


def test_long_work_shows_a_bar(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("manikin.cli.bars._QUIET_SECONDS", 0)
    with progress_bars():
        report("Fitting", 1, 4)
    assert "Fitting" in capsys.readouterr().err


def test_the_readmes_python_runs(folder):
    (example,) = re.findall(r"```python\n(.*?)```", README.read_text(), re.DOTALL)
    assert python(example).strip() == "pass"
    assert (folder / "out" / "release" / "synthetic.csv").exists()
