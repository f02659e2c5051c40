import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manikin.deid.spans import Known
from manikin.deid.text import tagger
from manikin.deid.text.finder import Finder, certain_spans
from manikin.deid.text.rules import has_check_digit
from manikin.deid.text.tokens import Tokens
from manikin.deid.text.training.notes import invent_notes


def found(text, known=(), find=certain_spans):
    return [(text[start:end], sort) for start, end, sort in find(text, known)]


@pytest.mark.parametrize(
    ("sort", "text"),
    [
        ("date", "on [March 3rd, 2021],"),
        ("date", "on [3 Mar 2021]."),
        ("date", "the [21st of june] at"),
        ("date", "[03-MAR-21]"),
        ("date", "[2021-03-04]T10:00"),
        ("date", "seen [4.3.2021]"),
        ("date", "since [Sept. 2019]"),
        ("date", "born in [1931] and"),
        ("age", "a [92]-year-old"),
        ("age", "aged [101]."),
        ("age", "she is [ninety-four] now"),
        ("age", "her [95th] birthday"),
        ("phone", "call [(202) 555-0143]."),
        ("phone", "tel [+44 (0)20 7946 0123]"),
        ("phone", "on [07700 900123]"),
        ("email", "<[a.o'neil@example.org]>"),
        ("url", "see [https://example.org/p?id=4]."),
        ("url", "from [192.0.2.17]."),
        ("postcode", "Leeds [ls6 2ab]"),
        ("postcode", "Eugene, OR [97401-1234]"),
        ("number", "MRN: [4471]."),
        ("number", "policy no. [BX-7741-A] covers"),
        ("number", "ssn [912-03-4567]"),
        ("number", "quote [943 476 5919] when"),
        ("number", "card [4111 1111 1111 1111]"),
        ("number", "it is [QQ 12 34 56 C]"),
        ("address", "at [14 larch road]"),
    ],
)
def test_rules_find_each_form(sort, text):
    assert found(re.sub(r"[\[\]]", "", text)) == [(re.search(r"\[(.*)\]", text)[1], sort)]


@pytest.mark.parametrize(
    "text",
    [
        "paracetamol 500-1000 mg, vitamin D 50000 IU, penicillin 1200000 units",
        "BP 120/80, pain 7/10, 3/7 history, review in 2/52, 5/10/20 mg",
        "platelets 142000, viral load of 123456, income 25000-34999",
        "an 89-year-old, diagnosed in 2019, may 2 tablets help, sats 95% on air",
        "HbA1c 48, CA-125, COVID-19, T2N0M0, E11.9, B12 2nd dose",
    ],
)
def test_rules_leave_doses_durations_and_results(text):
    assert found(text) == []


def test_check_digits_agree_with_an_independent_library():
    from stdnum import luhn
    from stdnum.gb import nhs

    for number in range(9434765900, 9434765960):
        assert has_check_digit(str(number)) == nhs.is_valid(str(number))
        assert has_check_digit(f"411111{number}") == luhn.is_valid(f"411111{number}")


def test_known_values_are_found_in_any_spelling():
    known = [Known("name", "Zoë Whitlock"), Known("number", "0044-71"), Known("date", "1950-03-12")]
    text = "zoe, WHITLOK and zoewhitlock: 004471, not 14471; file_19500312"
    assert [words for words, _ in found(text, known)] == [
        "zoe, WHITLOK", "zoewhitlock", "004471", "19500312",
    ]  # fmt: skip


def test_a_known_name_that_is_also_a_word_is_found_only_as_a_name():
    known = [Known("name", "Will Brown"), Known("name", "Parkinson")]
    text = "Will has brown sputum and will rest. Will review. Parkinson's disease, said Parkinson."
    assert [words for words, _ in found(text, known)] == ["Will", "Parkinson"]
    assert [words for words, _ in found("will is well and will go", known)] == ["will"]


def marked_notes():
    """Model-written notes that the tagger was not trained on. [[ ]] marks an identifier."""
    for note in Path(__file__).with_name("development.txt").read_text().split("\n\n"):
        parts = re.split(r"\[\[|\]\]", note)
        yield "".join(parts), np.repeat(np.arange(len(parts)) % 2, list(map(len, parts))) == 1


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_the_engine_finds_nearly_all_and_little_else(case):
    truths, masks = [], []
    for text, identifying in marked_notes():
        masked = np.zeros(len(text), bool)
        for start, end, _ in Finder().find(case(text)):
            masked[start:end] = True
        for token in re.finditer(r"[^\W_]+", text):
            truths.append(identifying[token.start()])
            masks.append(masked[token.start() : token.end()].all())
    truths, masks = np.array(truths), np.array(masks)
    assert masks[truths].mean() > 0.96
    assert truths[masks].mean() > 0.93


def test_a_name_that_was_found_once_is_found_throughout():
    text = "Mrs Adeyemi was seen.\nPlan: bloods, ECG, adeyemi, review."
    assert ("adeyemi", "name") in found(text, find=Finder().find)


def test_a_text_is_tagged_alike_alone_in_a_batch_and_across_blocks(monkeypatch):
    texts = [text for text, _ in marked_notes()][:8]
    model = tagger.load_tagger()
    alone = np.concatenate([model.chances(Tokens.of([text])) for text in texts])
    monkeypatch.setattr(tagger, "_BLOCK", 17)
    assert np.allclose(model.chances(Tokens.of(texts)), alone, atol=1e-3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text() | st.sampled_from(["Dr Roe", " ", "\r\n", "1/2/20", "İ", "ß", "٣"])))
def test_spans_of_any_text_are_ordered_and_inside_it(parts):
    text = "".join(parts)
    edges = [edge for span in Finder().find(text, [Known("name", "Roe")]) for edge in span[:2]]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


def test_invented_notes_repeat_with_their_seed_and_hold_no_template():
    notes = list(invent_notes(300, 5))
    assert notes == list(invent_notes(300, 5))
    assert {span.sort for _, spans in notes for span in spans} == set(tagger.SORTS)
    assert not any(re.search(r"[{}]|<\w+>", text) for text, _ in notes)


def test_training_teaches_the_network_that_numpy_then_runs(tmp_path):
    pytest.importorskip("torch")
    from manikin.deid.text.training.fitting import fit_tagger, save_tagger

    taught = fit_tagger(list(invent_notes(1500, 1)), seed=1, passes=2)
    hits = [
        any(guess.start < span.end and span.start < guess.end for guess in taught.spans([text])[0])
        for text, spans in invent_notes(60, 2)
        for span in spans
    ]
    assert np.mean(hits) > 0.8
    harmless = Tokens.of(["She takes metformin for diabetes and denies chest pain."])
    assert taught.chances(harmless)[:, 0].mean() > 0.8
    save_tagger(taught, tmp_path / "tagger.npz")
    assert np.load(tmp_path / "tagger.npz")["layers"].shape == taught.weights["layers"].shape
