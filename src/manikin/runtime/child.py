"""Runs a Manikin command in a process of its own, which can fail or be stopped alone."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PROGRESS = "progress\t"  # begins a line of the child's errors that has step, done and total


def start_command(
    arguments: Sequence[str], folder: Path, seed: int | None = None
) -> subprocess.Popen[str]:
    """The child ends when its input closes, so it never outlives this process.

    Its errors and progress come with its output. `seed` stands in where the arguments give none.
    """
    program = [
        sys.executable,
        "-P",
        "-X",
        "utf8",
        "-m",
        "manikin.cli.child",
        "" if seed is None else str(seed),
    ]
    return subprocess.Popen(
        [*program, *arguments],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def failure_reason(lines: Sequence[str], status: int) -> str:
    """The child's own one-line error, from the lines that it printed."""
    errors = [line.removeprefix("Error: ").rstrip() for line in lines if line.startswith("Error: ")]
    return errors[-1] if errors else f"it ended with status {status}"
