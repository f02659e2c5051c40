import pytest
from clinic import clinic, synthetic

import manikin
from manikin.runtime.errors import ManikinError


def test_a_saved_schema_gives_the_same_schema(tmp_path):
    frame = clinic().rename({"sex": "it's `sex`"})
    inspection = manikin.inspect(frame)
    inspection.save(tmp_path / "schema.toml")
    again = manikin.inspect(frame, schema=tmp_path / "schema.toml").schema
    assert again.rules == inspection.schema.rules
    assert list(map(type, again.columns.values())) == list(
        map(type, inspection.schema.columns.values())
    )


def test_edits_take_effect(tmp_path):
    path = tmp_path / "schema.toml"
    path.write_text(
        "find_rules = false\n[columns.unit]\nkind = 'identifier'\n[[rules]]\nholds = 'age >= 30'"
    )
    rows = synthetic(clinic(), schema=path, method="independent")
    assert rows["age"].min() == 30
    assert not rows["unit"].is_in(clinic()["unit"].implode()).any()
    assert not rows.filter(sex="M", pregnant="yes").is_empty()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[columns.age]\nkind = 'numbre'", "'age'.*Did you mean 'number'"),
        ("[columns.age]\nkind = 'number'\ncolour = 1", "'age'.*colour"),
        ("[columns.agee]\nkind = 'number'", "Did you mean 'age'"),
        ("[columns.age\n", "not valid TOML.*line 1"),
        ("version = 2", "newer"),
        ("[[rules]]\nholds = 'age > 500'", "No value of 'age' keeps the rules"),
    ],
)
def test_a_wrong_schema_names_the_cause(tmp_path, text, cause):
    (tmp_path / "schema.toml").write_text(text)
    with pytest.raises(ManikinError, match=cause):
        manikin.fit(clinic(200), schema=tmp_path / "schema.toml")
