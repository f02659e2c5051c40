import polars as pl
import pytest

from manikin.files.reading import read_table
from manikin.files.writing import write_table
from manikin.runtime.errors import ManikinError
from manikin.schema.dataset import TableSchema
from manikin.schema.inference import infer_schema
from manikin.schema.kinds import Category


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes under a name, and reads the file."""

    def run(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return run


@pytest.fixture
def refusal(read):
    def run(content, name="table.csv", **options):
        with pytest.raises(ManikinError) as caught:
            read(content, name, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return run


@pytest.fixture
def write(tmp_path):
    """Writes a source's rows, or other rows in its storage, two at a time. Gives the path."""

    def run(source, ending=None, rows=None, infer=False):
        frame = source.frame
        if infer:
            schema = infer_schema(frame, source.hints)
        else:
            schema = TableSchema(columns=dict.fromkeys(frame.columns, Category()))
        if rows is not None:
            frame = pl.DataFrame(rows, frame.schema, orient="row")
        path = tmp_path / f"written{ending or source.storage.suffix}"
        write_table(frame.iter_slices(2), path, source.storage, schema)
        return path

    return run
