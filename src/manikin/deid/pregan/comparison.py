"""Trains generators side by side on the same batches, and scores them on other material."""

from collections.abc import Sequence

import numpy as np
import torch

from manikin.deid.pregan.generator import MaskGenerator
from manikin.deid.pregan.material import Material
from manikin.deid.pregan.notes import Tokens
from manikin.deid.pregan.results import JUDGES, Arm
from manikin.deid.pregan.scoring import score_images, score_notes
from manikin.deid.pregan.training import Trainer, draw_batches
from manikin.generators.neural.training.loop import Losses, Phase, begin
from manikin.runtime.randomness import stream

STEPS_AN_EPOCH = 100
_TEST_PATCHES = 400
_CURVE_PATCHES, _CURVE_TOKENS = 24, 3000  # fewer, since they are scored at every point


def train(
    training: Material,
    testing: Material,
    start: MaskGenerator,
    arms: Sequence[str],
    steps: int,
    seed: int,
) -> list[tuple[Arm, MaskGenerator]]:
    random = stream(seed, "testing")
    patches = [testing.patches.draw(random) for _ in range(min(steps + 4, _TEST_PATCHES))]
    few_patches = patches[: min(steps // 20 + 1, _CURVE_PATCHES)]
    few_tokens = Tokens._make(part[:_CURVE_TOKENS] for part in testing.tokens)
    with begin(seed) as run:
        trainers = {arm: Trainer(run, start.weights, JUDGES[arm]) for arm in arms}

        def step(done: float, random: np.random.Generator) -> Losses:
            batches = draw_batches(training, run, random)
            return {f"{arm}/loss": trainers[arm].step(*batches, done) for arm in arms}

        def review() -> Losses:
            overlaps = {}
            for arm in arms:
                generator = trainers[arm].generator()
                overlaps[f"{arm}/image overlap"] = score_images(generator, few_patches)
                overlaps[f"{arm}/text overlap"] = score_notes(generator, few_tokens)
            return {name: torch.tensor(scores.overlap or 0) for name, scores in overlaps.items()}

        curves = run.run([Phase("Training PrEGAN", steps, step, review)])
    epochs = [step / STEPS_AN_EPOCH for step in curves[0].steps]
    results = []
    for arm, trainer in trainers.items():
        generator = trainer.generator()
        own = {
            c.name.removeprefix(f"{arm}/"): c.losses for c in curves if c.name.startswith(f"{arm}/")
        }
        scores = score_images(generator, patches), score_notes(generator, testing.tokens)
        results.append((Arm(arm, *scores, epochs, own), generator))
    return results
