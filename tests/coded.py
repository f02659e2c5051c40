"""Invented patients with ICD-like codes, in each of the three shapes."""

import numpy as np
import polars as pl

CODES = [f"{400 + number // 3}.{number % 3}" for number in range(60)]
SLOTS = 8
# Only women have the first. The second nearly always comes with the third.
MATERNITY, CAUSE, EFFECT = CODES[3], CODES[10], CODES[20]


def patients(count, seed=0):
    """Each one's sex, age and codes. There are three kinds of patient, each with its own codes."""
    random, rows = np.random.default_rng(seed), []
    for _ in range(count):
        sex, age, kind = random.choice(["F", "M"]), random.integers(20, 90), random.integers(3)
        chances = np.where(np.arange(60) % 3 == kind, 0.16, 0.015) * (0.5 + age / 110)
        chances[[3, 10, 20]] = 0.3 * (sex == "F"), 0.15, 0.01
        has = random.random(60) < chances
        has[20] |= has[10] and random.random() < 0.9
        codes = [CODES[code] for code in random.permutation(np.flatnonzero(has))]
        # The cause is the principal diagnosis of all who have it.
        codes.sort(key=lambda code: code != CAUSE)
        rows.append((str(sex), int(age), codes[:SLOTS] or [CODES[kind]]))
    return rows


def _people(rows, first):
    ids = [f"P{first + number:06}" for number in range(len(rows))]
    return {"patient_id": ids, "sex": [r[0] for r in rows], "age": [r[1] for r in rows]}


def wide(rows, first=0, codes=CODES):
    flags = {f"dx_{code}": [row[2].count(code) for row in rows] for code in codes}
    return pl.DataFrame(_people(rows, first) | flags)


def numbered(rows, first=0):
    lists = [[*row[2], *[None] * SLOTS] for row in rows]
    slots = {f"dx{slot + 1:02}": [codes[slot] for codes in lists] for slot in range(SLOTS)}
    return pl.DataFrame(
        _people(rows, first) | slots, schema_overrides=dict.fromkeys(slots, pl.String)
    )


def long(rows, first=0):
    lists = {"seq_num": [range(1, len(r[2]) + 1) for r in rows], "icd_code": [r[2] for r in rows]}
    lists["seq_num"] = list(map(list, lists["seq_num"]))
    return pl.DataFrame(_people(rows, first) | lists).explode("seq_num", "icd_code")


SHAPES = {"wide": wide, "numbered": numbered, "long": long}


def codes_of(frame):
    """From any shape, a row for each patient with the list of their `codes`."""
    if "icd_code" in frame:
        return frame.group_by("patient_id", "sex", "age", maintain_order=True).agg(codes="icd_code")
    names = [name for name in frame.columns if name.startswith("dx")]
    cells = [pl.when(pl.col(n) > 0).then(pl.lit(n[3:])) if "_" in n else pl.col(n) for n in names]
    return frame.with_columns(codes=pl.concat_list(cells).list.drop_nulls()).drop(names)
