"""Train PrEGAN, compare its discriminators, and write the model beside the report."""

import math
from pathlib import Path

from manikin.deid.pregan.comparison import STEPS_AN_EPOCH, train
from manikin.deid.pregan.generator import MaskGenerator, fresh_weights
from manikin.deid.pregan.material import Sources, gather
from manikin.deid.pregan.results import JUDGES, Comparison
from manikin.deid.pregan.storage import load_generator, save_generator
from manikin.report.pregan import write_pregan_report
from manikin.runtime.atomic import atomic_folder, check_output_file, check_output_folder
from manikin.runtime.randomness import stream


def run_pregan(
    sources: Sources,
    output: Path,
    epochs: float,
    compare: bool,
    start: Path | None,
    seed: int,
    force: bool,
) -> Comparison:
    inputs = [path for path in (*vars(sources).values(), start) if path]
    model = output / "pregan.model"
    check_output_folder(output, force=force, inputs=inputs)
    check_output_file(model, force=force, inputs=inputs)
    first = (
        load_generator(start) if start else MaskGenerator(fresh_weights(stream(seed, "weights")))
    )
    steps = math.ceil(epochs * STEPS_AN_EPOCH)
    arms = list(JUDGES) if compare else ["both"]
    trained = train(*gather(sources, steps, seed), first, arms, steps, seed)
    material = _described(sources) | {"Start": "an earlier model" if start else "random weights"}
    result = Comparison(seed=seed, steps=steps, material=material, arms=[arm for arm, _ in trained])
    with atomic_folder(output) as folder:
        write_pregan_report(result, folder)
    save_generator(trained[arms.index("both")][1], model)
    return result


def _described(sources: Sources) -> dict[str, str]:
    described = {}
    for what, given, test in (
        ("images", sources.images, sources.test_images),
        ("notes", sources.notes, sources.test_notes),
    ):
        described[f"Training {what}"] = "yours" if given else "invented"
        held_back = "a fifth of yours, kept from training" if given else "invented afresh"
        described[f"Test {what}"] = "your test set" if test else held_back
    return described
