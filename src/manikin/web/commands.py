"""From a form and its files to the arguments of a command."""

import secrets
from collections.abc import Mapping

from manikin.api.cohorts import open_profile
from manikin.runtime.errors import ManikinError
from manikin.web.corrections import Form
from manikin.web.drafts import Draft
from manikin.web.jobs import OUTPUT, RELEASE, SCHEMA
from manikin.web.uploads import Upload

PROFILES = ("uveitis", "myasthenia", "bowel-cancer")
FORMATS = {"csv": "CSV", "xlsx": "Excel workbook", "parquet": "Parquet"}


def start_draft(flow: str, upload: Upload, form: Form) -> Draft:
    arguments = [flow, upload.need("data", "the real data")]
    if flow == "audit":
        arguments.append(upload.need("synthetic", "the synthetic data"))
        arguments += _flags({"holdout": upload.place("holdout")})
    reading = {name: form.get(name) or None for name in ("sheet", "encoding")}
    draft = Draft(arguments, upload.folder, reading, upload.place("dictionary"))
    draft.inspect(upload.place("schema"), form.get("patient") or None)
    return draft


def judged(draft: Draft, form: Form) -> list[str]:
    """`synth` or `audit`."""
    if form.get("purpose") == "ml" and not form.get("target"):
        raise ManikinError("Prediction models are judged on an outcome. Choose its column.")
    files = {"schema": SCHEMA, "dictionary": draft.dictionary, **draft.reading}
    chosen = _chosen(form, "purpose", "policy", "target", "sensitive", "protected", "rows")
    seed = _seed(form) if draft.flow == "synth" else []
    return [*draft.arguments, "-o", OUTPUT, *_flags(files), *chosen, *seed, "--pdf"]


def deid(upload: Upload, form: Form) -> list[str]:
    source, key = upload.need("data", "the files to de-identify"), upload.place("key")
    if key:
        # A key that lay in the folder too would be taken for a note, and released.
        upload.remove_copies(key)
    files = {"key-file": key, "schema": upload.place("schema")}
    chosen = _chosen(form, "style", "profile", "date-order", "patient", "sheet", "encoding")
    emptied = [
        word for name in form.get("drop", "").splitlines() for word in _flags({"drop": name})
    ]
    return ["deid", source, "-o", OUTPUT, *_flags(files), *chosen, *emptied]


def cohort(upload: Upload, form: Form) -> list[str]:
    own = form.get("profile") not in PROFILES
    profile = upload.need("profile", "your profile") if own else form["profile"]
    is_linked = open_profile(upload.folder / profile if own else profile).pathway is not None
    ending = form["format"] if form.get("format") in FORMATS else "csv"
    output = RELEASE if is_linked else f"{RELEASE}/cohort.{ending}"
    return ["cohort", profile, "-o", output, *_chosen(form, "rows"), *_seed(form)]


def _flags(values: Mapping[str, str | None]) -> list[str]:
    return [word for name, value in values.items() if value for word in (f"--{name}", value)]


def _chosen(form: Form, *names: str) -> list[str]:
    return [word for name in names for one in form.getlist(name) for word in _flags({name: one})]


def _seed(form: Form) -> list[str]:
    """Always given, so that the command that is shown makes the same rows again."""
    return ["--seed", form.get("seed") or str(secrets.randbits(63))]
