"""NumPy's twins of the networks, and whether each method learns."""

import numpy as np
import polars as pl
import pytest
import torch
from msgspec.structs import replace
from scipy import sparse

import manikin
from manikin.encoding.variables import EncodedRows, Variable
from manikin.generators.neural import autoregressive
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.methods import TALK, ConditionalGan, MedGan, Transformer, Vae
from manikin.generators.neural.training import conditional, convolutions, medgan, transformer
from manikin.generators.neural.training.loop import Training
from manikin.generators.neural.training.parts import export, restore
from manikin.generators.neural.training.sources import TableSource
from manikin.runtime.errors import ManikinError


def shaken(network):
    """With every weight and running mean away from where it starts."""
    random = np.random.default_rng(0)
    for tensor in Training(1).network(network).state_dict().values():
        tensor += torch.tensor(random.random(tensor.shape) / 10).to(tensor)
    return network.cpu().eval()


@pytest.mark.parametrize(
    ("network", "inputs", "outputs"),
    [
        *((convolutions.autoencoder(width, 16)[1], 16, width) for width in (1, 2, 37, 178, 1071)),
        (convolutions.generator(23, 21, True), 23, 21),
        (medgan._networks(MedGan(latent=16), 9, 2)[2], 18, 16),
        (conditional._generator(ConditionalGan(latent=5, hidden=8), 3, 7), 8, 7),
    ],
)
def test_numpy_runs_a_network_as_pytorch_does(network, inputs, outputs):
    values = np.random.default_rng(0).standard_normal((6, inputs), np.float32)
    layer = export(shaken(network))
    restore(shaken(network), layer)
    wanted = network(torch.tensor(values)).detach().numpy()
    assert wanted.shape == (6, outputs)
    np.testing.assert_allclose(layer(values), wanted, atol=1e-3 * abs(wanted).max())


def mixed_rows(count=400):
    """A number with gaps, a constant, three classes and a plain number."""
    random = np.random.default_rng(0)
    variables = [np.r_[np.nan, np.arange(9.0)], [np.nan], [np.nan] * 3, np.arange(12.0)]
    symbols = np.array([random.integers(len(one), size=count) for one in variables], np.uint8)
    return EncodedRows([Variable(np.array(one)) for one in variables], symbols, [None] * 4, None)


def test_drawing_a_variable_at_a_time_gives_the_chances_that_were_trained(monkeypatch):
    rows, seen = mixed_rows(), []
    for module in autoregressive, transformer:
        monkeypatch.setattr(module, "REACH", 2)
    fitted = Transformer(steps=30, learning_rate=0.05).fit(rows, 1)

    class Shrinking:
        symbols, origins = rows.symbols, np.arange(len(rows))

        def __len__(self):
            return len(self.origins)

    def put(canvas, chances, *_):
        seen.append(chances[np.searchsorted(canvas.origins, np.arange(0, 400, 16))])
        canvas.symbols, canvas.origins = canvas.symbols[:, ::2], canvas.origins[::2]

    network = transformer.Network(fitted, 2)
    for parts in fitted.blocks.inner[:2]:
        parts.inner[1].arrays["weight"] *= 10  # so that attention matters
    restore(network.blocks, fitted.blocks)
    monkeypatch.setattr(autoregressive, "put", put)
    fitted.fill(Shrinking(), None)
    trained = network(torch.tensor(rows.symbols[:, ::16]).long()).detach().numpy()
    for chances, log_odds in zip(seen, trained, strict=True):
        wanted = autoregressive.odds(log_odds[:, : chances.shape[1]])
        np.testing.assert_allclose(chances, wanted, atol=1e-3)


def test_a_silent_network_draws_features_like_the_real_ones():
    rows, random = mixed_rows(4000), np.random.default_rng(0)
    source = TableSource(Training(1), rows, Layout([]), Layout.of(rows.variables, rows.counts))
    real, _ = source.batch(np.arange(4000), random)
    drawn = source.draw(torch.zeros_like(real), random).detach().cpu().numpy().round(4)
    assert drawn.shape[1] == 3 + 0 + 3 + 1
    assert (drawn[:, :2].sum(1) == 1).all() and (drawn[:, 3:6].sum(1) == 1).all()
    assert not drawn[drawn[:, 0] == 1, 2].any()
    assert drawn.mean(0) == pytest.approx(real.mean(0).tolist(), abs=0.06)


def test_rare_classes_are_asked_for_more_often_than_they_occur():
    symbols = (np.arange(1000) < 10).astype(np.uint8)[None]
    rows = EncodedRows([Variable(np.full(2, np.nan))], symbols, [None], None)
    source = TableSource(Training(1), rows, Layout([]), Layout.of(rows.variables, rows.counts))
    conditions = conditional.Conditions(source)
    asked, chosen = conditions.choose(4000, np.random.default_rng(0))
    assert (symbols[0, chosen] == asked).all()
    assert asked.mean() == pytest.approx(np.log(11) / np.log(11 * 991), abs=0.03)
    assert conditions.shares() == pytest.approx([0.99, 0.01])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("vae", {"hidden": 32, "learning_rate": 0.01}),
        ("medgan", {"latent": 32}),
        ("medwgan", {"latent": 32}),
        ("corgan", {"latent": 32, "critic_steps": 2}),
        (
            "conditional-gan",
            {"hidden": 32, "latent": 8, "loss": "log", "learning_rate": 0.002, "steps": 300},
        ),
        ("transformer", {"heads": 1}),
    ],
)
def test_it_learns_what_columns_have_in_common(method, options):
    random = np.random.default_rng(0)
    columns = (random.normal(size=600) + random.normal(size=(4, 600)) * 0.8).round(2)
    real = pl.DataFrame(dict(zip("abcd", columns, strict=True)))
    model = manikin.fit(real, method=method, options={"steps": 150, "batch": 64, **options}, seed=1)
    correlations = model.sample(2000, seed=1).corr().to_numpy()[np.triu_indices(4, 1)]
    assert correlations.mean() > 0.2  # 0.61 in the real rows
    assert model.body.fitted.record.collapse is None


def clustered_codes(most):
    random = np.random.default_rng(0)
    chances = np.where(random.random((2000, 1)) < 0.4, 0.5, 0.02) * np.linspace(0.2, 1, 12)
    return sparse.csr_array(random.binomial(most, chances))


@pytest.mark.parametrize("most", [1, 4])
def test_a_sparse_matrix_keeps_its_prevalences_and_clusters_but_no_extreme(most):
    real = clustered_codes(most)
    planted = real.copy()
    planted.data[0] = 7 * most
    fitted = Vae(steps=150, hidden=32, learning_rate=0.01).fit_matrix(planted, 1)
    drawn = fitted.draw(4000, np.random.default_rng(0))
    assert sparse.issparse(drawn) and drawn.max() == most and fitted.record.collapse is None
    assert drawn.mean(0) == pytest.approx(real.mean(0), abs=0.03 * most)
    assert drawn.sum(1).std() == pytest.approx(real.sum(1).std(), rel=0.25)


def test_the_talks_five_models_differ_and_take_a_context():
    real, random = clustered_codes(1), np.random.default_rng(0)
    curves = set()
    for settings in TALK.values():
        brief = replace(settings, steps=2, batch=16)
        fitted = brief.fit_matrix(real, 1, np.ones((2000, 3)))
        assert fitted.draw(5, random, np.ones((5, 3))).shape == (5, 12)
        curves.add(tuple(fitted.record.curves[-1].losses))
    assert len(curves) == 5
    with pytest.raises(ManikinError, match="takes no code matrix"):
        ConditionalGan().fit_matrix(real, 1)
