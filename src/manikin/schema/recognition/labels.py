"""Recognise codes and ordered grades."""

import re
from collections import defaultdict

from manikin.schema.kinds.code import Code
from manikin.schema.kinds.grade import Grade
from manikin.schema.recognition.column import Column, is_no_answer
from manikin.schema.recognition.header import CODED, DIAGNOSIS, ID, MEASURE, PLACE
from manikin.schema.scales import ranks

_WHICH = (
    r"primary|prim|principal|main|secondary|sec|other|first|final|adm\w*|disch\w*|underlying|of"
    r"|death|code|cd|claim|clm"
)
_ONLY_DIAGNOSIS = rf"(({_WHICH}|{DIAGNOSIS}) ?)+"
_ICD9 = re.compile(r"(\d{2,3}|V\d\d|E\d{3})(\.\d\d?)?|\d{4,5}|V\d{3,4}|E\d{4}|\d")
_DOTTED_ICD9 = re.compile(r"\d{3}(\.\d\d?)?")
_ICD10 = re.compile(r"[A-Z]\d[\dAB](\.?[\dA-Z]{1,4})?")
_ATC = re.compile(r"[A-V]\d\d[A-Z]{2}(\d\d)?")
_LEADING_ZERO = re.compile(r"0\d+")
_DIGITS = re.compile(r"9+(\.9)?")
_LONG = re.compile(r"\d{6,}[1-9]")
_MOST_GRADES = 40


def code_system(column: Column) -> Code | None:
    """Diagnosis, procedure and drug codes, which are never measurements or record numbers."""
    header, answers = column.header, column.answers
    named = header.has(DIAGNOSIS) and not header.has(MEASURE)
    letters = {cell[0] for cell in answers if cell[:1].isalpha()}
    if letters and column.share(_ATC) >= 0.9:
        return Code(system="atc", reason="drug codes in the form of ATC")
    if letters - {"V", "E"} or (letters and not any(cell[:1].isdigit() for cell in answers)):
        dotted = any("." in cell for cell in answers)
        varied = len(letters) >= 4 and len({len(cell) for cell in answers}) > 1
        if (named or dotted or varied) and column.share(_ICD10) >= 0.8:
            return Code(system="icd10", reason="codes in the form of ICD-10")
        return None
    # Digits prove nothing, and "psa_at_diagnosis" is no diagnosis.
    named = named and (header.reads(_ONLY_DIAGNOSIS) or header.has(r"icd\w*"))
    if not (named or letters or _has_telling_zeros(column)) or column.share(_ICD9) < 0.9:
        return None
    if sum(len(cell) > 2 for cell in answers) < len(answers) / 2:
        return None
    marked = letters or header.has(r"icd\w*|code") or any(c[0] == "0" or "." in c for c in answers)
    if not marked and column.uniqueness > 0.3 and len(column.shapes) < 3:
        return None  # such as the day of diagnosis, counted from 1960
    procedures = header.has(r"proc\w*|pc|oper\w*")
    return Code(
        system="icd9 procedure" if procedures else "icd9", reason="codes in the form of ICD-9"
    )


def _has_telling_zeros(column: Column) -> bool:
    """Whether zeros carry meaning, as in 038.9, or in 250, 250.0 and 250.00 side by side."""
    if not {"999.9", "999.99"} <= column.shapes.keys() or column.header.has(MEASURE):
        return False
    if column.share(_DOTTED_ICD9) < 1:
        return False
    spellings = defaultdict(set)
    for cell in filter(_DOTTED_ICD9.fullmatch, column.answers):
        spellings[float(cell)].add(cell)
    return min(spellings) < 100 or any(len(found) > 1 for found in spellings.values())


def plain_code(column: Column) -> Code | None:
    """Digits that name something and measure nothing."""
    padded = sum(cell[:1] == "0" and bool(_LEADING_ZERO.fullmatch(cell)) for cell in column.answers)
    if padded > 0.02 * len(column.answers) and not column.header.has(MEASURE):
        return Code(reason="digits with leading zeros")
    fractions = column.header.ends(ID) and any(".99" in shape for shape in column.shapes)
    if column.header.ends(CODED) and not fractions and any("9" in s for s in column.shapes):
        return Code(reason="the header names a code")
    if column.header.reads(rf"({PLACE})( no| num| number)?") and column.shape_share(_DIGITS) == 1:
        return Code(reason="numbers that name places")
    if column.uniqueness < 0.3 and column.share(_LONG) >= 0.7 and not column.header.has(MEASURE):
        return Code(reason="long numbers that come again and again")
    return None


def grade(column: Column) -> Grade | None:
    """Labels that all but a few have a place on one scale."""
    if not 3 <= len(column.answers) <= _MOST_GRADES or column.shape_share(_DIGITS) == 1:
        return None
    rank = ranks(column.counts)
    unranked = [cell for cell in column.counts if cell not in rank and not is_no_answer(cell)]
    strays = sum(column.counts[cell] for cell in unranked) < 0.05 * column.counts.total()
    if len(set(rank.values())) < 3 or len(unranked) > (0.5 if strays else 0.15) * len(rank):
        return None
    return Grade(reason="labels that have an order")
