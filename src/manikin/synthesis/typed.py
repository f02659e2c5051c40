"""Synthetic text rows as frames like the input, whose types list no rare category."""

from collections.abc import Mapping
from typing import Any

from manikin.files.form import Form
from manikin.files.frames import to_frame
from manikin.schema.codes.unpacking import unpacked
from manikin.schema.dataset import LONE_TABLE, Dataset
from manikin.synthesis.notes.template import Template
from manikin.synthesis.notes.writing import with_notes


def typed_frames(text: Dataset, forms: Mapping[str, Form], notes: Template | None) -> Any:
    """One frame, or for linked tables a dictionary of them."""
    (rows,), forms = with_notes(
        [{n: unpacked(table) for n, table in text.tables.items()}], forms, notes
    )
    written = {name: form.written() for name, form in forms.items()}
    frames = {
        name: to_frame(rows[name][list(form.schema.columns)], form.storage, form.schema)
        for name, form in written.items()
    }
    return frames if text.places else frames[LONE_TABLE]
