import re
import uuid
from importlib.resources import files

import msgspec
import numpy as np
import polars as pl
import pytest
from stdnum import luhn

from manikin.schema.inference import infer_schema
from manikin.schema.kinds import AnyInventor, Identifier, Name, Phone

RANDOM = np.random.default_rng(0)
GIVEN = ["James", "Mary", "Priya", "Mohammed", "Sarah", "David", "Wei", "Olga", "Peter", "Emma"]
FAMILY = ["Smith", "Jones", "Patel", "Khan", "Garcia", "Nguyen", "O'Brien", "Taylor", "Müller"]
WORD = "[A-Z][a-z]{6}"


def digits(count):
    return "".join(map(str, RANDOM.integers(0, 10, count)))


def letters(count):
    return "".join(RANDOM.choice(list("ABDEFGHJLNPRSTW"), count))


def odd_word():
    return "".join(RANDOM.choice([a + b for a in "bdfgklmnprst" for b in "aeiou"], 4)).title()


def is_nhs_number(cell):
    number = [int(digit) for digit in re.sub(r"\D", "", cell)]
    return sum(digit * (10 - place) for place, digit in enumerate(number)) % 11 == 0


def nhs_number(start):
    candidates = iter(lambda: start + digits(10 - len(start)), None)
    return next(filter(is_nhs_number, candidates))


def pick(options):
    return str(RANDOM.choice(options))


# The kind, a maker of real cells, and the form that invented ones must have.
COLUMNS = [
    ("identifier", lambda: "4" + digits(9), r"[1-9]\d{9}"),
    ("identifier", lambda: "MRN-" + digits(7), r"MRN-\d{7}"),
    ("identifier", lambda: "00" + digits(6), r"0\d{7}"),
    ("identifier", lambda: letters(2) + digits(6) + letters(1), r"[A-Z]{2}\d{6}[A-Z]"),
    ("identifier", lambda: RANDOM.bytes(16).hex(), r"[0-9a-f]{32}"),
    (
        "identifier",
        lambda: str(uuid.UUID(bytes=RANDOM.bytes(16), version=4)),
        r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}",
    ),
    ("nhs number", lambda: nhs_number("4"), r"999\d{7}"),
    ("nhs number", lambda: "{}{}{} {}{}{} {}{}{}{}".format(*nhs_number("999")), r"999 \d{3} \d{4}"),
    ("ssn", lambda: f"{digits(3)}-{digits(2)}-{digits(4)}", r"9\d\d-[0-4][1-9]-\d{4}"),
    ("phone", lambda: f"07{digits(3)} {digits(6)}", r"07700 900\d{3}"),
    ("phone", lambda: f"+44 7{digits(3)} {digits(6)}", r"\+44 7700 900\d{3}"),
    ("phone", lambda: f"01{digits(3)}{digits(6)}", r"01632960\d{3}"),
    ("phone", lambda: f"(4{digits(2)}) {digits(3)}-{digits(4)}", r"\([2-9]\d\d\) 555-01\d\d"),
    ("phone", lambda: f"+49 30 {digits(8)}", r"\+49 00 0\d{7}"),
    ("email", lambda: f"{odd_word()}.{odd_word()}@nhs.net".lower(), r"[a-z]+\.[a-z]+@example\.org"),
    ("postcode", lambda: f"{letters(2)}{digits(1)} {digits(1)}{letters(2)}", r"ZZ\d\d \d[A-Z]{2}"),
    ("address", lambda: f"1{digits(1)} {odd_word()} Street, Leeds", rf"\d\d {WORD} Road, {WORD}"),
    ("name", lambda: f"{pick(GIVEN)} {pick(FAMILY)}", f"{WORD} {WORD}"),
    ("name", lambda: f"{odd_word()} {odd_word()}", f"{WORD} {WORD}"),
    ("name", lambda: f"{pick(FAMILY).upper()}, {pick(GIVEN)}", f"[A-Z]{{7}}, {WORD}"),
    ("name", lambda: f"Dr {letters(1)}. {odd_word()}", rf"Dr [A-Z]\. {WORD}"),
    ("name", lambda: pick(GIVEN).lower(), "[a-z]{7}"),
    ("free text", lambda: f'Lives with {odd_word()}, says "no pain"', r"Invented text: .*"),
]


def invent(kind, cells, rows, patients=None):
    inventor = kind.inventor(pl.Series(list(cells), dtype=pl.String), patients)
    stored = msgspec.json.decode(msgspec.json.encode(inventor), type=AnyInventor)
    return stored.invent(np.arange(rows), seed=1).to_list()


@pytest.mark.parametrize("rows", [20, 400])
@pytest.mark.parametrize(("tag", "make", "form"), COLUMNS, ids=[form for *_, form in COLUMNS])
def test_identifiers_are_known_by_their_values_and_replaced_in_form(tag, make, form, rows):
    cells = [make() for _ in range(rows)]
    kind = infer_schema(pl.DataFrame({"v1": cells})).columns["v1"]
    assert kind.name == tag
    invented = invent(kind, cells, 900)
    assert [cell for cell in invented if not re.fullmatch(form, cell)] == []
    assert not set(invented) & set(cells)
    assert len(set(cells)) < rows or len(set(invented)) == 900
    assert tag != "nhs number" or all(map(is_nhs_number, invented))
    stored = msgspec.json.encode([kind, kind.inventor(pl.Series(cells), None)]).decode().lower()
    assert [cell for cell in cells if cell.lower() in stored] == []


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (map(str, range(1, 601)), "701"),
        (map(str, range(900_001, 900_601)), "900701"),
        ((f"P{key:04}" for key in range(1, 251)), "P0301"),
        ((f"{key}.0" for key in range(1, 21)), "31.0"),
    ],
)
def test_serial_keys_start_above_a_round_bound(cells, first):
    assert invent(Identifier(), cells, 1) == [first]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        (Identifier(), [*map(str, RANDOM.choice(np.arange(1000, 30_000), 2000, replace=False))]),
        (Identifier(), sorted({letters(2) for _ in range(300)})),
        (Phone(), [f"07700 900{end:03}" for end in range(0, 1000, 2)]),
        (Phone(), [f"07700 900{end:03}" for end in range(1000)]),
        (Name(), invent(Name(), [odd_word() for _ in range(9)], 3000)),
    ],
)
def test_a_crowded_shape_grows_longer_and_never_meets_a_real_value(kind, cells):
    invented = invent(kind, cells, 60_000)
    assert len(set(invented)) == 60_000
    assert not set(invented) & set(cells)


def test_chunks_join_up():
    inventor = Identifier().inventor(pl.Series([digits(9) for _ in range(50)]), None)
    chunks = [inventor.invent(np.arange(start, start + 10), 3) for start in (0, 10)]
    assert pl.concat(chunks).equals(inventor.invent(np.arange(20), 3))
    assert not chunks[0].equals(inventor.invent(np.arange(10), 4))
    assert inventor.invent(np.arange(0), 3).is_empty()


def test_the_model_rules_out_only_a_small_share_of_values():
    inventor = Identifier().inventor(pl.Series([digits(9) for _ in range(5000)]), None)
    assert len(inventor.remainders) < 0.06 * inventor.modulus


def test_check_digits_are_kept():
    cells = [stem + luhn.calc_check_digit(stem) for stem in (digits(9) for _ in range(50))]
    assert all(map(luhn.is_valid, invent(Identifier(), cells, 200)))


def test_shared_values_stay_shared_and_a_patients_own_stay_unique():
    cells = [f"Dr {name}" for name in FAMILY] * 30
    assert len(set(invent(Name(), cells, 500))) == len(FAMILY)
    assert len(set(invent(Name(), cells, 500, np.tile(np.arange(9), 30)))) == 500


def test_a_shape_that_one_patient_has_is_not_learned():
    cells = [f"ZEBRA-{number}" for number in range(1000, 1040)]
    invented = invent(Identifier(), cells, 5, np.zeros(40, int))
    assert all(cell.isdigit() for cell in invented)


def test_invented_names_hold_no_common_name():
    text = " ".join(invent(Name(), [odd_word() for _ in range(9)], 20_000)).lower()
    parts = {word[a:b] for word in text.split() for a in range(6) for b in range(a + 3, 10)}
    names = files("manikin.schema.recognition").joinpath("names.txt").read_text().split()
    assert parts & {*names, "fox"} == set()
