import json

import numpy as np
import pytest
import torch
from scans import grey, ink, tissue

import manikin
from manikin.cli.main import main
from manikin.deid.pregan import training
from manikin.deid.pregan.features import wavelet_bands
from manikin.deid.pregan.generator import MaskGenerator, fresh_weights
from manikin.deid.pregan.material import Sources, gather
from manikin.deid.pregan.privacy_unit import vulnerable_spans
from manikin.deid.pregan.proposals import pixel_chances
from manikin.deid.pregan.results import JUDGES
from manikin.deid.pregan.scoring import score_masks
from manikin.deid.pregan.storage import SHIPPED, load_generator
from manikin.generators.neural.training.loop import begin
from manikin.synthesis.archive import write_archive

BOX = {"left": 10, "top": 12, "width": 95, "height": 14}


@pytest.fixture
def own(tmp_path):
    """A hospital's own labelled images and notes, and no fonts but Pillow's."""
    (tmp_path / "scans").mkdir()
    for number in range(5):
        grey(tissue() + 0.4 * ink(f"MRN {number}7204")).save(tmp_path / f"scans/{number}.png")
    (tmp_path / "scans/boxes.json").write_text(json.dumps({f"{n}.png": [BOX] for n in range(5)}))
    notes = (
        {"text": f"Seen with {name} on the ward.", "spans": [{"start": 10, "end": 10 + len(name)}]}
        for name in ["Abara", "Brennan", "Castellano", "Dubois", "Eriksen"]
    )
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, notes)))
    return {"images": tmp_path / "scans", "notes": tmp_path / "notes.jsonl"}


@pytest.fixture(autouse=True)
def _pillows_font_only(monkeypatch):
    monkeypatch.setattr("manikin.deid.pregan.folders._SYSTEM_FONTS", ())


def test_numpy_and_pytorch_give_the_same_masks():
    random = np.random.default_rng(0)
    weights = fresh_weights(random)
    tensors = MaskGenerator(
        {n: torch.from_numpy(w) for n, w in weights.items()}, training._convolve
    )
    bands = wavelet_bands(random.random((40, 56, 3), np.float32))[None]
    traits = random.integers(8192, size=(2, 9, 5))
    for head, given in (("image_logits", bands), ("text_logits", traits)):
        expected = getattr(tensors, head)(torch.from_numpy(given))
        assert np.allclose(getattr(MaskGenerator(weights), head)(given), expected, atol=1e-3)


def test_scores_have_their_known_values():
    true = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], bool)
    scores = score_masks(true, np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool))
    assert (scores.accuracy, scores.recall, scores.precision, scores.overlap) == (
        0.7,
        0.75,
        0.6,
        0.5,
    )
    assert scores.balanced_accuracy == pytest.approx((0.75 + 4 / 6) / 2)
    nothing = score_masks(true, np.zeros(10, bool))
    assert (nothing.balanced_accuracy, nothing.precision) == (0.5, None)


def test_the_shipped_model_is_small_and_finds_identifiers():
    generator = load_generator(SHIPPED)
    assert SHIPPED.stat().st_size < 2**20
    name = ink("BRENNAN 04.11.1962")
    chances = pixel_chances(generator, np.float32(tissue() + 0.1 * name)[..., None] * 255)
    assert chances[name > 0.5].mean() > 0.7
    assert chances[50:].mean() < 0.1
    text = "Mrs. Helen Brennan, MRN 4471920, takes metformin twice daily."
    found = " ".join(text[span.start : span.end] for span in vulnerable_spans(generator, text))
    assert "Helen Brennan" in found
    assert "4471920" in found
    assert "daily" not in found
    assert vulnerable_spans(generator, "") == []


def test_test_material_is_kept_from_training(own):
    learned, held = gather(Sources(**own), 1, 0)
    assert (len(learned.patches.pictures), len(held.patches.pictures)) == (4, 1)
    (kept,) = held.patches.pictures
    assert not any(np.array_equal(kept.picture, one.picture) for one in learned.patches.pictures)
    names = [
        {tuple(row) for row in part.tokens.traits[part.tokens.labels > 0]}
        for part in (learned, held)
    ]
    assert (len(names[0]), len(names[1]), names[0] & names[1]) == (4, 1, set())


def test_it_learns_from_a_hospitals_own_labels(own, tmp_path):
    (arm,) = manikin.train_pregan(tmp_path / "out", epochs=0.5, compare=False, seed=0, **own).arms
    assert arm.images.balanced_accuracy > 0.75
    assert arm.notes.balanced_accuracy > 0.75
    assert arm.curves["loss"][-1] < arm.curves["loss"][0] / 2
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").iterdir())
    assert b"Brennan" not in written


def test_each_discriminator_teaches_its_own_head(own):
    material, _ = gather(Sources(**own), 1, 0)
    random, slopes = np.random.default_rng(0), {}
    start = fresh_weights(random)
    with begin(0) as run:
        batches = training.draw_batches(material, run, random)
        for arm, judges in JUDGES.items():
            trainer = training.Trainer(run, start, judges)
            trainer.step(*batches, 0)
            means = dict(zip(start, trainer._optimiser.means, strict=True))
            # By direction alone, since one factor scales a whole step.
            slopes[arm] = {
                head: means[head] / means[head].norm() for head in ("image.head", "text.head")
            }

    def taught(arm):
        return {
            head
            for head, slope in slopes[arm].items()
            if (slope - slopes["none"][head]).norm() > 2e-6
        }

    assert taught("dense") == {"text.head"}
    assert taught("convolutional") == {"image.head"}
    assert taught("both") == {"image.head", "text.head"}


def test_the_command_compares_four_ways(tmp_path, capsys):
    command = [
        "pregan",
        "-o",
        str(tmp_path),
        "--epochs",
        "0.03",
        "--seed",
        "0",
        "--start",
        "shipped",
    ]
    assert main(command) == 0
    arms = json.loads((tmp_path / "report.json").read_text())["arms"]
    assert [arm["discriminators"] for arm in arms] == ["none", "dense", "convolutional", "both"]
    assert len({arm["curves"]["loss"][0] for arm in arms}) == 1
    assert (tmp_path / "report.html").read_text().count("<svg") == 3
    assert load_generator(tmp_path / "pregan.model")
    assert main(command) == 2
    assert "--force" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("notes.jsonl", '{"text": "Brennan"\n', "Line 1 of notes.jsonl is no note"),
        ("notes.jsonl", '{"text": "Brennan", "spans": [{"start": 2, "end": 90}]}', "outside"),
        ("notes.jsonl", "", "too few notes"),
        ("notes.jsonl", '{"text": ""}\n{"text": " "}', "too few notes"),
        ("scans/boxes.json", "[Brennan]", "not a list of boxes"),
        ("scans/boxes.json", '{"Brennan.png": []}', "Image 1 of"),
        ("scans/boxes.json", json.dumps({"0.png": [BOX | {"left": 900}]}), "box outside"),
    ],
)
def test_bad_material_gets_a_message_without_its_values(own, tmp_path, file, content, message):
    (tmp_path / file).write_text(content)
    with pytest.raises(manikin.ManikinError, match=message) as refusal:
        manikin.train_pregan(tmp_path / "out", **own)
    assert "Brennan" not in str(refusal.value)


def test_another_sort_of_model_is_refused(tmp_path):
    write_archive({"generator": "boosted"}, tmp_path / "model")
    with pytest.raises(manikin.ManikinError, match="no PrEGAN model"):
        load_generator(tmp_path / "model")
