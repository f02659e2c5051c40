"""Runs Manikin's text engine beside Presidio on every labelled JSON Lines file in a folder.

    python benchmarks/deid_text.py FOLDER --scorer SCRIPT [--tools manikin,presidio:tuned]
        [--half first|second] [--case lower|upper] [--copies N] [--text-model NAME]

A line has "text", and "spans" with "start" and "end". `SCRIPT LABELLED MASKED` prints the scores as
JSON. Times are of whole processes. Presidio runs from benchmarks/.peers/presidio, a virtual
environment with presidio-analyzer==2.2.366 and spaCy's en_core_web_lg.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import MANIKIN, run
from synthesis import ENVIRONMENTS, PEERS


def prepare(path, arguments, target):
    notes = [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]
    middle = len(notes) // 2
    notes = {"first": notes[:middle], "second": notes[middle:], None: notes}[arguments.half]
    case = getattr(str, arguments.case or "__str__")
    # A change of case can change the length, and with it the offsets.
    notes = [n | {"text": text} for n in notes if len(text := case(n["text"])) == len(n["text"])]
    # Each copy differs, since Manikin would clean a repeated note only once.
    copies = (n | {"text": n["text"] + " " * i} for i in range(arguments.copies) for n in notes)
    target.write_text("".join(json.dumps(note) + "\n" for note in copies))


def mask(tool, labelled, arguments):
    folder = labelled.parent
    if tool == "manikin":
        model = ["--text-model", arguments.text_model] if arguments.text_model else []
        cost = run(MANIKIN, "deid", labelled, "-o", folder / "out", "--style", "mask", *model)
        return folder / "out" / "release" / labelled.name, cost
    peer = ENVIRONMENTS / "presidio" / "bin" / "python", PEERS / "presidio_text.py"
    return folder / "masked.jsonl", run(
        *peer, tool.split(":")[1], labelled, folder / "masked.jsonl"
    )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scorer", type=Path, required=True)
    parser.add_argument("--tools", default="manikin,presidio:defaults,presidio:tuned")
    parser.add_argument("--files", default="*.jsonl")
    parser.add_argument("--half", choices=["first", "second"])
    parser.add_argument("--case", choices=["lower", "upper"])
    parser.add_argument("--copies", type=int, default=1, help="for timing a larger input")
    parser.add_argument("--text-model")
    arguments = parser.parse_args()
    for path in sorted(arguments.folder.glob(arguments.files)):
        with tempfile.TemporaryDirectory() as scratch:
            labelled = Path(scratch) / "notes.jsonl"
            prepare(path, arguments, labelled)
            for tool in arguments.tools.split(","):
                masked, cost = mask(tool, labelled, arguments)
                scores = subprocess.check_output(
                    [sys.executable, arguments.scorer, labelled, masked]
                )
                print(f"{path.stem:28}{tool:19}{cost!s:20}{scores.decode().strip()}", flush=True)


if __name__ == "__main__":
    main()
