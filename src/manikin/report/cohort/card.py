"""The data card of a cohort. It describes nobody, and says how far it can be trusted."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from manikin.cohort.profile import Profile, is_assumed
from manikin.evaluation.wording import percent
from manikin.report.card import Section, write_sections

BY_QUOTA = (
    "Diagnoses and findings were dealt out in the profile's shares, by largest remainder. Findings "
    "go together only as far as a diagnosis, a rule or a figure for a subgroup ties them."
)


def write_cohort_card(folder: Path, profile: Profile, rows: int, steps: Sequence[str]) -> None:
    figures = [figure for own in profile.figures.values() for figure in own]
    counts = Counter((figure.diagnosis, is_assumed(figure.entry["source"])) for figure in figures)
    shares = dict(zip(profile.diagnoses, map(percent, profile.shares), strict=True))
    by_diagnosis = [
        (
            name or "(all that have none of their own)",
            share,
            *(str(counts[name, g]) for g in (False, True)),
        )
        for name, share in (shares | {"": ""}).items()
    ]
    sections: dict[str, Section] = {
        "Where it came from": [
            f"The profile {profile.title}. No record of a real person was used.",
            *filter(None, [profile.settings.get("description")]),
        ],
        "How far to trust it": profile.remarks(),
        "Fit for": ["Teaching, testing software, and trying out an analysis"],
        "Unfit for": [
            "Decisions about patients, and claims about the disease: it holds nothing that was "
            "not put into the profile",
            "Judging how accurate a diagnostic model will be on real patients",
        ],
        "How it was made": list(steps),
        "Figures": (("Diagnosis", "Share", "With a source", "Assumed"), by_diagnosis),
        "Rules kept in every row": [rule.holds for rule in profile.rules] or ["None"],
        "Sources": [entry["citation"] for entry in profile.sections["sources"]] or ["None"],
    }
    write_sections(folder, rows, sections)
