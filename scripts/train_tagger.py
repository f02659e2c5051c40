"""Trains the text tagger on invented notes, and replaces the shipped weights.

python scripts/train_tagger.py PROSE.txt

build_lexicon.py writes the prose. This needs the neural extra.
"""

import sys
from pathlib import Path

from manikin.deid.text import tagger
from manikin.deid.text.training.fitting import fit_tagger, save_tagger
from manikin.deid.text.training.notes import invent_notes

NOTES, SEED = 130_000, 1

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    notes = list(invent_notes(NOTES, SEED, Path(sys.argv[1]).read_text().splitlines()))
    save_tagger(fit_tagger(notes, SEED), Path(tagger.__file__).with_suffix(".npz"))
