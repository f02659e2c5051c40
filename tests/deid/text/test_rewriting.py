import re
from datetime import date

import pytest

from manikin.deid.identity import Identity
from manikin.deid.key import Key
from manikin.deid.profiles import PROFILES
from manikin.deid.spans import Known
from manikin.deid.text.dates import order_of, read_date
from manikin.deid.text.finder import Finder
from manikin.deid.text.hub import sort_of
from manikin.deid.text.language import check_english
from manikin.deid.text.rewriting import Rewriter, moved_date
from manikin.deid.text.surrogates import surrogate_name
from manikin.runtime.errors import ManikinError

KEY = Key(b"a key that the tests share")
PATIENT = Identity(KEY, "1001")
NOTE = (
    "Mrs Imelda Whitlock, 92 years old, was seen on March 3, 2021. MRN 4471920. Metformin 500 mg."
)


def clean(text, style, identity=PATIENT):
    return Rewriter(style, Finder()).clean([text], [identity])[0]


def test_each_style():
    assert clean(NOTE, "tag") == (
        "[NAME], [AGE] years old, was seen on [DATE]. MRN [NUMBER]. Metformin 500 mg."
    )
    assert clean(NOTE, "mask") == (
        f"{'*' * 19}, ** years old, was seen on {'*' * 13}. MRN *******. Metformin 500 mg."
    )
    moved = PATIENT.move(date(2021, 3, 3))
    assert re.fullmatch(
        rf"Mrs \w+ \w+, 90\+ years old, was seen on {moved:%B} {moved.day}, {moved.year}\. "
        rf"MRN {KEY.pseudonym('4471920')}\. Metformin 500 mg\.",
        clean(NOTE, "surrogate"),
    )


def test_a_surrogate_name_is_one_patients_own_and_nobody_elses_real_name():
    given, family = surrogate_name("Imelda Whitlock", PATIENT, ()).split()
    assert surrogate_name("WHITLOCK^IMELDA", PATIENT, ()) == f"{family}^{given}".upper()
    assert surrogate_name("Whitlock", Identity(KEY, "1002"), ()) != family
    assert surrogate_name("Whitlock", PATIENT, {family.lower()}) != family
    assert surrogate_name("Иванов^太郎", PATIENT, ()).isascii()


@pytest.mark.parametrize(
    ("typed", "retyped"),
    [
        ("March 3rd, 2021", "November 22nd, 2020"),
        ("3 MAR 21", "22 NOV 20"),
        ("03-May-2021", "22-Nov-2020"),
        ("13th of april", "22nd of november"),
        ("2021/03/04", "2020/11/22"),
        ("3/14/21", "11/22/20"),
        ("14.03.2021", "22.11.2020"),
        ("03/2021", "11/2020"),
        ("Jan '21", "Nov '20"),
    ],
)
def test_a_date_is_written_as_it_was_typed(typed, retyped):
    assert read_date(typed, None).retyped(date(2020, 11, 22)) == retyped


def test_day_and_month_are_never_guessed():
    assert read_date("03/04/2021", None) is None
    assert read_date("03/04/2021", "dmy").day == date(2021, 4, 3)
    assert read_date("03/04/2021", "dmy", known=["2021-03-04"]).day == date(2021, 3, 4)
    assert order_of(["03/04/2021 and 25/04/2021"]) == "dmy"
    assert order_of(["25/04/2021", "04/25/2021"]) is None
    assert clean("Seen on 03/04/2021.", "surrogate") == "Seen on [DATE]."


def test_profiles_coarsen_dates_and_none_shows_an_age_over_89():
    def under(name, typed, is_birth=False):
        return moved_date(typed, Identity(KEY, "1", (), PROFILES[name]), None, is_birth)

    assert under("month", "14 March 2021") == "March 2021"
    assert under("month", "14 March 2021", is_birth=True) == "2021"
    assert under("safe-harbor", "14 March 2021") == "2021"
    assert under("safe-harbor", "14 March") is None
    assert under("shift", "14 March 1921") is None


def test_known_identifiers_reach_the_engine():
    identity = Identity(KEY, "1", (Known("name", "Tea Spoon"),))
    assert clean("Bloods for Spoon are back.", "tag", identity) == "Bloods for [NAME] are back."


@pytest.mark.parametrize(
    "text",
    [
        "Le patient est arrivé aux urgences avec une douleur thoracique depuis trois jours.",
        "DER PATIENT WURDE GESTERN MIT STARKEN SCHMERZEN AUFGENOMMEN UND WOHNT BEI SEINER TOCHTER",
        "患者は三日前から胸の痛みがあり救急外来を受診しました" * 3,
    ],
)
def test_another_language_is_refused(text):
    with pytest.raises(ManikinError, match="English"):
        check_english(text, "the note")
    check_english("3/7 hx of sob, nil cp. pmh htn, t2dm. dh ramipril, metformin. nkda " * 3, "")


def test_a_models_labels_have_sorts():
    labels = "PER", "LOC", "ORG", "MISC", "HOSP", "PATIENT", "AGE", "IDNUM"
    sorts = "name", "place", "facility", None, "facility", "name", None, "number"
    assert tuple(map(sort_of, labels)) == sorts
