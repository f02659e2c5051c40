"""Attacks against the claimed epsilon, and the plot that helps to choose one."""

import numpy as np
import polars as pl
import pytest
import tomli_w
from seeded_noise import seed_the_noise

import manikin
from manikin.runtime import parallel

CLAIM = 0.5
BRIEF = {"mst": {}, "aim": {}, "dp-vae": {"steps": 2, "hidden": 4}}


@pytest.fixture(autouse=True)
def in_turn(monkeypatch):
    """Threads would take the seeded noise in any order."""
    monkeypatch.setattr(parallel, "worker_count", lambda: 1)


def attack(method, folder):
    """Every label is declared and is rare, so exact counts would show each patient."""
    random, levels = np.random.default_rng(0), [f"v{level}" for level in range(40)]
    table = pl.DataFrame({name: random.permutation(levels * 4) for name in "abcd"})
    columns = {name: {"kind": "category", "levels": levels} for name in table.columns}
    (folder / "public.toml").write_text(tomli_w.dumps({"columns": columns}))
    settings = {"models": 40, "knows_others": True, "knowledge": "model", "seed": 1}
    return manikin.attack(
        table,
        schema=folder / "public.toml",
        method=method,
        options=BRIEF[method],
        epsilon=CLAIM,
        **settings,
    )


@pytest.mark.parametrize("method", BRIEF)
def test_the_empirical_epsilon_stays_under_the_claim(method, monkeypatch, tmp_path):
    seed_the_noise(monkeypatch)
    result = attack(method, tmp_path)
    assert result.findings["epsilon_claim"].value < CLAIM / 2
    assert "40 private models, with a summed ε of 20" in repr(result)


@pytest.mark.parametrize("method", BRIEF)
def test_it_exceeds_the_claim_once_the_noise_is_removed(method, monkeypatch, tmp_path):
    seed_the_noise(monkeypatch, loudness=0)
    result = attack(method, tmp_path)
    assert result.findings["epsilon_claim"].value > 1.5 * CLAIM and result.verdict == "fail"


def test_the_tradeoff_shows_likeness_rising_with_epsilon(monkeypatch, tmp_path):
    seed_the_noise(monkeypatch)
    size = np.random.default_rng(0).normal(50, 10, (2, 1200)).round()
    table = pl.DataFrame({"left": size[0], "right": size[0] + size[1], "big": size[0] > 55})
    result = manikin.tradeoff(table, tmp_path, epsilons="10,0.05", seed=1)
    noisy, clear = (point.value("detection_auc") for point in result.points)
    assert noisy > clear + 0.15 and result.verdict == "pass"
    page = (tmp_path / "report.html").read_text()
    assert "summed ε of 10.05" in page and page.count("ε (less is more private)") == 2
