"""A Hugging Face model that the user names, which looks for identifiers beside the tagger."""

import re
from collections.abc import Sequence
from functools import cache
from threading import Lock
from typing import Any

from manikin.deid.spans import Sort, Span
from manikin.runtime.errors import ManikinError
from manikin.runtime.extras import require

# The first pattern that is in a label gives its sort. Any other label is taken for a number.
_SORTS: dict[str, Sort | None] = {
    "misc|norp|profession|age|time$": None,  # ages over 89 are found by rule
    "mail": "email",
    "phone|fax": "phone",
    "url": "url",
    "date|birth": "date",
    "street|address": "address",
    "zip|post": "postcode",
    "org|hosp|facility|vendor": "facility",
    "loc|gpe|city|state|county|country": "place",
    "per|name|patient|staff|doctor|hcw": "name",
}
_OVERLAP = 32  # tokens, between the windows of a long text
_IN_TURN = Lock()  # a tokenizer cannot be shared between threads


@cache
def load_pipeline(name: str) -> Any:
    """From a folder or the hub. Only safetensors weights are read, and no code of its own runs."""
    transformers = require("transformers", extra="hub", needed_for="--text-model")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, loaded = transformers.AutoModelForTokenClassification.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError):
        raise _unusable(name) from None
    if loaded["missing_keys"]:  # it would tag at random
        raise _unusable(name)
    tokenizer.model_max_length = min(tokenizer.model_max_length, 512)
    settings = {"aggregation_strategy": "first", "stride": _OVERLAP}
    return transformers.pipeline("ner", model=model, tokenizer=tokenizer, **settings)


def hub_spans(name: str, texts: Sequence[str]) -> list[list[Span]]:
    with _IN_TURN:
        found: list[list[dict[str, Any]]] = [
            load_pipeline(name)(text) if text.strip() else [] for text in texts
        ]
    return [
        [Span(e["start"], e["end"], sort) for e in entities if (sort := sort_of(e["entity_group"]))]
        for entities in found
    ]


def sort_of(label: str) -> Sort | None:
    found = (sort for pattern, sort in _SORTS.items() if re.search(pattern, label.lower()))
    return next(found, "number")


def _unusable(name: str) -> ManikinError:
    return ManikinError(
        f"Cannot load {name} as a token classifier with safetensors weights. Check the name, or "
        "download the model elsewhere and give its folder."
    )
