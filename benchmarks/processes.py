"""Times whole processes, start-up included."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MANIKIN = Path(sys.executable).with_name("manikin")
_UNITS_A_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10

# A child's peak counts the memory of the process that started it, so a bare Python starts it.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(*command, fine=(0,)):
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, check=True)
    status, seconds, peak = done.stdout.split()
    if int(status) not in fine:
        raise RuntimeError(f"{command[:3]} exited {status}: {done.stderr[-500:]}")
    return Cost(float(seconds), int(peak) / _UNITS_A_MEGABYTE)
