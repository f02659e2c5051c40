"""Runs a study's steps, each in its own process and as soon as those that it reads are done."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path, PurePath
from typing import Literal

import filelock

from manikin.runtime.child import PROGRESS, failure_reason, start_command
from manikin.runtime.cluster import spread
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import report
from manikin.studies.runs.keeping import input_hashes, keep, kept, set_aside, step_key
from manikin.studies.runs.plan import LOG, RECORD, Step, read_study

_SCRATCH = ".unfinished"


@dataclass(frozen=True)
class Outcome:
    step: str
    state: Literal["done", "kept", "failed", "skipped"]
    passed: bool = False  # whether the command's exit status was 0
    reason: str = ""

    @property
    def remark(self) -> str:
        return self.reason or ("" if self.passed else "not passed")


@dataclass(frozen=True, repr=False)
class Study:
    folder: Path
    outcomes: tuple[Outcome, ...]

    @property
    def exit_status(self) -> int:
        if any(outcome.state in ("failed", "skipped") for outcome in self.outcomes):
            return 2
        return int(not all(outcome.passed for outcome in self.outcomes))

    def __repr__(self) -> str:
        width = max(len(outcome.step) for outcome in self.outcomes)
        lines = [
            f"{one.step:{width}}  {one.state:7}  {one.remark}".rstrip() for one in self.outcomes
        ]
        return "\n".join([*lines, f"Each step's output and {LOG} are in {self.folder}."])


def run_study(study: str | PathLike[str], output: str | PathLike[str] | None = None) -> Study:
    """Run the steps that are not done yet. Results go to `output`, or beside the file."""
    path = Path(study)
    folder = path.with_name(f"{path.stem}-results") if output is None else Path(output)
    home, results = path.parent.resolve(), folder.resolve()
    steps = read_study(path, PurePath(os.path.relpath(results, home)))
    outcomes: dict[str, Outcome] = {}
    with _claimed(results, steps):
        while waiting := [step for step in steps if step.name not in outcomes]:
            ready = [step for step in waiting if all(name in outcomes for name in step.needs)]
            jobs = [(step, _missing(step, outcomes)) for step in ready]
            for outcome in spread(partial(_finish, home, results), jobs):
                outcomes[outcome.step] = outcome
                report("Steps", len(outcomes), len(steps))
    return Study(folder, tuple(outcomes[step.name] for step in steps))


@contextmanager
def _claimed(results: Path, steps: Sequence[Step]) -> Iterator[None]:
    """One run at a time. Work left half done goes, and steps no longer listed are set aside."""
    try:
        results.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(results / ".lock", blocking=False):
            shutil.rmtree(results / _SCRATCH, ignore_errors=True)
            (results / _SCRATCH).mkdir(exist_ok=True)
            names = {step.name for step in steps}
            for record in results.glob(f"*/{RECORD}"):
                if record.parent.name not in names:
                    set_aside(record.parent)
            for name in names:
                if (results / name).exists() and not (results / name / RECORD).exists():
                    raise ManikinError(
                        f"{results / name} is no step's result. Choose another output."
                    )
            try:
                yield
            finally:
                shutil.rmtree(results / _SCRATCH, ignore_errors=True)
    except filelock.Timeout:
        raise ManikinError(f"Another run is writing to {results}. Wait for it to end.") from None
    except OSError as error:
        raise ManikinError(
            f"Cannot write {results}: {error.strerror}. Choose another place."
        ) from None


def _missing(step: Step, outcomes: dict[str, Outcome]) -> str | None:
    return next((name for name in step.needs if outcomes[name].state == "failed"), None)


def _finish(home: Path, results: Path, job: tuple[Step, str | None]) -> Outcome:
    step, missing = job
    if not home.is_dir():
        raise ManikinError(f"A worker cannot see {home}. Put the study on a drive that all share.")
    folder, inputs = results / step.name, input_hashes(step, home, results)
    if not missing and (record := kept(folder, step_key(step, inputs))):
        return Outcome(step.name, "kept", record.exit_status == 0)
    set_aside(folder)
    if missing:
        return Outcome(step.name, "skipped", reason=f"it needs {missing}")
    scratch = Path(tempfile.mkdtemp(dir=results / _SCRATCH))
    with start_command(step.arguments(scratch), home, step.seed) as child:
        assert child.stdout is not None
        lines = [line for line in child.stdout if not line.startswith(PROGRESS)]
        status = child.wait()
    log = "".join(lines).replace(str(scratch), step.name)
    # Python itself exits with 1 when it cannot start the command.
    if status not in (0, 1) or not (scratch / step.output).exists():
        return Outcome(step.name, "failed", reason=failure_reason(log.splitlines(), status))
    (scratch / LOG).write_text(log, encoding="utf-8")
    # A command may make one of its inputs, as deid does a key file.
    keep(scratch, step_key(step, input_hashes(step, home, results) | inputs), status)
    scratch.rename(folder)
    return Outcome(step.name, "done", status == 0)
