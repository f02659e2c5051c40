import pytest

import manikin

transformers = pytest.importorskip("transformers")
WORDS = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "rest", "and", "fluids"


def save_model(folder, architecture):
    """One that takes every word for a person, and sees 64 tokens at a time."""
    vocabulary = {word: row for row, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary, model_max_length=64).save_pretrained(folder)
    sizes = {"hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    config = transformers.BertConfig(
        vocab_size=len(WORDS), num_hidden_layers=1, id2label={0: "O", 1: "B-PER"}, **sizes
    )
    model = architecture(config)
    if hasattr(model, "classifier"):
        model.classifier.weight.data.zero_()
        model.classifier.bias.data[1] = 9
    model.save_pretrained(folder)
    return folder


def test_a_named_model_adds_its_spans_to_the_end_of_a_long_note(tmp_path):
    model = save_model(tmp_path / "model", transformers.BertForTokenClassification)
    (tmp_path / "note.txt").write_text("rest and fluids " * 50)
    manikin.deidentify(tmp_path / "note.txt", tmp_path / "out", style="mask", text_model=model)
    assert set((tmp_path / "out/release/note.txt").read_text()) == {"*", " "}


def test_a_model_that_was_never_taught_to_tag_is_refused(tmp_path):
    model = save_model(tmp_path / "model", transformers.BertModel)
    (tmp_path / "note.txt").write_text("rest")
    with pytest.raises(manikin.ManikinError, match="token classifier"):
        manikin.deidentify(tmp_path / "note.txt", tmp_path / "out", text_model=model)
