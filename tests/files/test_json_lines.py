import json

import pytest

RECORDS = [
    {
        "id": n,
        "crp": "<0.5" if n == 2 else n + 0.5,
        "zip": f"0{n}",
        "score": str(n),
        "alive": n > 2,
        "note": None if n % 2 else 'é "x"\ny',
        "home": {"city": "York", "floor": {"level": n}},
        "codes": ["A1", n],
    }
    for n in range(6)
]
TEXT = "".join(json.dumps(record) + "\n" for record in RECORDS)


def test_records_come_back_the_same(read, write):
    source = read(TEXT, "table.jsonl")
    assert source.frame.row(2, named=True) == {
        **{"id": "2", "crp": "<0.5", "zip": "02", "score": "2", "alive": "false"},
        **{"note": 'é "x"\ny', "home.city": "York", "home.floor.level": "2", "codes": '["A1", 2]'},
    }
    assert list(map(json.loads, write(source).read_bytes().splitlines())) == RECORDS


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (json.dumps(RECORDS, indent=1), "table.json"),
        (TEXT.replace("\n", "\r\n \r\n"), "table.ndjson"),
        (TEXT.replace("null", "NaN"), "table.jsonl"),
        (TEXT.encode("utf-16"), "table.jsonl"),
        (TEXT, "table"),
    ],
    ids=range(5),
)
def test_other_spellings_give_the_same_table(content, name, read):
    assert read(content, name).frame.equals(read(TEXT, "clean.jsonl").frame)


def test_a_key_that_is_a_value_names_no_column(read):
    lines = [json.dumps({"age": n, "kin": {f"Quill {n}": "aunt"}}) for n in range(6)]
    source = read("\n".join(lines), "table.jsonl")
    assert source.frame.columns == ["age"]
    assert "Quill" not in repr((source.storage, source.notes))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEXT[:-9], "Line 6 is not"),
        (TEXT + '"Quill"\n', "Line 7 is not"),
        ('{"a":' * 9 + "1" + "}" * 9, "8 levels"),
        ('{"a":' + "[" * 9 + "]" * 9 + "}", "8 levels"),
        ('{"a":' * 100_000, "8 levels"),
        ("[]", "empty"),
    ],
    ids=range(6),
)
def test_bad_records_get_one_line(content, words, refusal):
    message = refusal(content, "table.jsonl")
    assert words in message
    assert "Quill" not in message
