"""Masks JSON Lines with Presidio: python presidio_text.py defaults|tuned INPUT OUTPUT"""

import json
import sys

import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine, Pattern, PatternRecognizer
from presidio_analyzer.nlp_engine import NlpEngineProvider

# Its email recogniser would fetch the list of domain endings. This uses the copy that it ships.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|\w*ber)?"
DAY = r"\d\d?(?:st|nd|rd|th)?"
PLACE = r"Hospital|Clinic|Medical|Center|Centre|Health|General|Memorial|Institute|Infirmary"
PATTERNS = {
    "DAY": rf"\b(?:{MONTH}\.? {DAY}(?:,? '?\d{{2,4}})?|{DAY}(?: of)? {MONTH}(?:,? \d{{4}})?"
    rf"|{MONTH},? \d{{4}}|\d{{1,4}}[-/]\d\d?[-/]\d{{2,4}})\b",
    "RECORD": r"\b(?:[A-Z]+-?)?\d[\d-]{4,}[A-Z]*\b",
    "TITLED": r"(?-i:\b(?:Dr|Mr|Mrs|Ms|Prof)\.? [A-Z][a-z]*(?: [A-Z][a-z]*\b)?)",
    "INITIAL": r"(?-i:\b[A-Z][a-z]+ [A-Z]\.)",
    "FACILITY": rf"(?-i:\b(?:(?:St\.|Mt\.|[A-Z][\w'-]+) ){{1,4}}(?:{PLACE})\b)",
}
CLINICAL = (
    "disease",
    "syndrome",
    "score",
    "criteria",
    "scale",
    "sign",
    "test",
    "catheter",
    "trial",
)


def tuned_engine():
    """As its guide advises: organisations on, patterns added, and durations left alone."""
    names = {"PERSON": "PERSON", "GPE": "LOCATION", "LOC": "LOCATION", "FAC": "LOCATION"}
    settings = {
        "nlp_engine_name": "spacy",
        "models": [{"lang_code": "en", "model_name": "en_core_web_lg"}],
        "ner_model_configuration": {
            "model_to_presidio_entity_mapping": names | {"ORG": "ORGANIZATION"},
            "labels_to_ignore": [
                "DATE",
                "TIME",
                "NORP",
                "CARDINAL",
                "ORDINAL",
                "QUANTITY",
                "PERCENT",
                "MONEY",
                "PRODUCT",
                "EVENT",
                "LAW",
                "LANGUAGE",
                "WORK_OF_ART",
            ],
            "low_score_entity_names": [],
        },
    }
    engine = AnalyzerEngine(
        nlp_engine=NlpEngineProvider(nlp_configuration=settings).create_engine()
    )
    engine.registry.remove_recognizer("DateRecognizer")
    for name, pattern in PATTERNS.items():
        engine.registry.add_recognizer(
            PatternRecognizer(name, patterns=[Pattern(name, pattern, 0.8)])
        )
    return engine


def is_clinical(text, found):
    """An eponym, or an abbreviation that was taken for a name."""
    words = text[found.start : found.end]
    after = text[found.start : found.end + 12].lower()
    guessed = found.entity_type in ("PERSON", "LOCATION", "ORGANIZATION")
    return guessed and (words.isupper() or words.islower() or any(w in after for w in CLINICAL))


def main(setup, source, target):
    tuned = setup == "tuned"
    with open(source, encoding="utf-8") as lines:  # noqa: PTH123
        texts = [json.loads(line)["text"] for line in lines]
    batch = BatchAnalyzerEngine(tuned_engine() if tuned else AnalyzerEngine())
    settings = {"score_threshold": 0.4} if tuned else {}
    results = batch.analyze_iterator(texts, "en", batch_size=32, **settings)
    with open(target, "w", encoding="utf-8") as file:  # noqa: PTH123
        for text, entities in zip(texts, results, strict=True):
            masked = list(text)
            for found in entities:
                if not (
                    tuned and not text.islower() and not text.isupper() and is_clinical(text, found)
                ):
                    masked[found.start : found.end] = "*" * (found.end - found.start)
            file.write(json.dumps({"text": "".join(masked)}) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
