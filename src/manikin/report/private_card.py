"""The data card of a private release. It is made from the model alone, so it tells no more."""

from pathlib import Path

from manikin.evaluation.verdict_advice import NEVER_FIT_FOR
from manikin.generators.ladder import level_of
from manikin.report.card import Section, write_sections
from manikin.synthesis.model import Model

_SCOPE = (
    "The unit is the patient: adding or removing all of one patient's rows changes the chance of "
    "any result by a factor of at most e^ε, plus δ.",
    "Where the input had no patient key, each row was taken for another patient, and the "
    "guarantee is for one row.",
    "It covers this data, this card and the model, and whatever is worked out from them.",
    "Taken as public: the columns' names and kinds, the file's format, and what was declared.",
    "Each further release from the same patients adds its own ε and δ to these.",
)


def write_private_card(folder: Path, model: Model, rows: int, origin: str) -> None:
    """`origin` is in the data owner's words."""
    ledger, schema, method = model.ledger, model.schema, model.generator.name
    assert ledger is not None
    described = [f"Its owner describes it as: {origin}"] if origin else []
    sections: dict[str, Section] = {
        "Verdict": [
            f"pass, on the ledger: differential privacy with {ledger.claim}.",
            ledger.meaning,
            "No audit had a say in the release, and none is quoted here, since an audit reads real "
            "rows outside the budget. Ask the owner how faithful the data is.",
        ],
        "The guarantee": list(_SCOPE),
        "Ledger": ledger.table(),
        "Unfit for": ["Weak effects, which noise hides", *NEVER_FIT_FOR],
        "Where it came from": [
            f"One table of about {model.rows:,} real patients, by a count with noise.",
            *described,
        ],
        "How it was made": [
            f"Method: {method}",
            f"Level: {level_of(method, len(schema.rules))}",
            f"Declared rules kept in every row: {len(schema.rules)}",
        ],
        "What was protected or dropped": model.protections(),
        "Columns": (("Column", "Kind"), [(name, k.name) for name, k in schema.columns.items()]),
    }
    write_sections(folder, rows, sections)
