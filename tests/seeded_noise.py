"""Stand-ins for the secure samplers, with the same distributions, so that tests can be repeated."""

import numpy as np

from manikin.privacy import noise


def seed_the_noise(monkeypatch, seed=0, loudness=1):
    """With a loudness of 0 there is no noise at all, and so no privacy."""
    random = np.random.default_rng(seed)
    stand_ins = {
        "with_noise": lambda counts, sigma: np.rint(
            counts + loudness * random.normal(0, sigma, len(counts))
        ),
        "noisy_best": lambda scores, scale: int(
            np.argmax(scores + loudness * random.gumbel(0, scale, len(scores)))
        ),
        "gradient_noise": lambda size: loudness * random.standard_normal(size),
        "uniforms": random.random,
        "secret_stream": lambda: np.random.default_rng(seed),
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(noise, name, stand_in)
