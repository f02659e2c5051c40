import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

RUN = "import sys; from manikin.cli.main import main; sys.exit(main())"


@dataclass
class Server:
    process: subprocess.Popen
    temporary: Path

    def link(self):
        """The next one that it prints."""
        return next(line for line in self.process.stdout if "http://" in line).split()[-1]

    def finish(self):
        """Its exit status, and all that it printed after the last link."""
        return self.process.wait(120), self.process.stdout.read()


@pytest.fixture(scope="module")
def start_server():
    """Runs `manikin ui` with a temporary folder of its own."""
    started = []

    def start(temporary, *flags):
        process = subprocess.Popen(
            [sys.executable, "-c", RUN, "ui", "--no-browser", *flags],
            env=os.environ | {"TMPDIR": str(temporary)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        started.append(process)
        return Server(process, temporary)

    yield start
    for process in started:
        process.kill()
        process.wait()
