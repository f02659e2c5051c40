"""The command line as `runtime.child` starts it."""

import os
import sys
import threading

from manikin.cli.main import INTERRUPTED, main
from manikin.runtime.child import PROGRESS
from manikin.runtime.progress import listening


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(INTERRUPTED)


def _report(step: str, done: int, total: int) -> None:
    print(f"{PROGRESS}{step}\t{done}\t{total}", flush=True)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    seed, *arguments = sys.argv[1:]
    with listening(_report):
        sys.exit(main(arguments, {"seed": int(seed)} if seed else {}))
