"""The noise cannot be seeded, so each check here fails by chance less than once in a million."""

import math

import numpy as np
import pytest

from manikin.privacy import noise
from manikin.privacy.accountant import Accountant, sigma_for
from manikin.privacy.budget import allowance


@pytest.mark.parametrize(("epsilon", "delta"), [(0.1, 1e-9), (1, 1e-5), (10, 1e-6)])
def test_the_allowance_is_what_opendp_converts_back(epsilon, delta):
    from opendp.combinators import make_zCDP_to_approxDP

    mechanism = noise.gaussian_mechanism(sigma_for(allowance(epsilon, delta).rho))
    found = make_zCDP_to_approxDP(mechanism).map(1).epsilon(delta)
    assert 0.999 * epsilon < found <= epsilon * (1 + 1e-9)


def test_each_price_is_what_opendp_charges():
    assert noise.gaussian_mechanism(sigma_for(0.02)).map(1) == pytest.approx(0.02)
    assert noise.exponential_mechanism(sigma_for(0.02)).map(1) == pytest.approx(0.02)


def test_counts_get_the_noise_that_was_paid_for():
    noisy = Accountant(1, 1e-5, 1000, 1).measure(np.full(4000, 50), 0.005, "test")
    assert noisy.mean() == pytest.approx(50, abs=1.2)
    assert noisy.std() == pytest.approx(10, abs=0.8)
    assert (noisy == noisy.round()).all()


@pytest.mark.parametrize(("mechanism", "scale"), [("choose", 100), ("vote", 50)])
def test_a_choice_has_the_odds_that_were_paid_for(mechanism, scale):
    pick = getattr(Accountant(10, 1e-5, 1000, 1), mechanism)
    wins = [pick(np.array([0, scale]), 0.5 / 100**2, "test") for _ in range(1500)]
    assert np.mean(wins) == pytest.approx(math.e / (1 + math.e), abs=0.07)


def test_gradient_noise_is_standard_normal():
    drawn = noise.gradient_noise(200_000)
    assert (drawn.mean(), drawn.std()) == pytest.approx((0, 1), abs=0.015)
    assert (drawn > 2).mean() == pytest.approx(0.02275, abs=0.0025)


def test_nothing_is_measured_once_the_budget_is_spent():
    accountant = Accountant(1, 1e-5, 1000, 1)
    accountant.discover(np.ones(1, int), {}, accountant.remaining / 2, "test")
    with pytest.raises(RuntimeError, match="delta"):
        accountant.discover(np.ones(1, int), {}, accountant.remaining / 2, "test")
    accountant.measure(np.ones(1, int), accountant.remaining, "rest")
    with pytest.raises(RuntimeError, match="budget"):
        accountant.measure(np.ones(1, int), 1e-8, "more")
    assert accountant.ledger().spent <= accountant.ledger().rho


@pytest.mark.parametrize("rho", [1e-4, 0.01, 0.5])
def test_five_patients_clear_the_threshold_within_delta(rho):
    accountant = Accountant(10, 1e-5, 1000, 4)
    draws = np.arange(-5000, 5001)
    chances = np.exp(-rho * draws**2.0)
    cleared = chances[5 + draws >= accountant.threshold(rho)].sum() / chances.sum()
    accountant.discover(np.ones(1, int), {}, rho, "test")
    assert cleared <= accountant.ledger().entries[-1].delta <= 1e-5 / 16


def test_four_patients_never_clear_it_whatever_the_noise(monkeypatch):
    accountant = Accountant(1, 1e-5, 1000, 1)
    monkeypatch.setattr(noise, "with_noise", lambda counts, sigma: counts + 1e6)
    assert list(accountant.discover(np.ones(1, int), {"a": 4, "b": 5}, 0.01, "test")[1]) == ["b"]


def test_delta_follows_the_noisy_count():
    assert Accountant(1, None, 2000, 1).ledger().delta == 1e-5
    accountant = Accountant(1, None, 10**6, 1)
    assert accountant.ledger().delta == 0.1 / accountant.patients


@pytest.mark.parametrize("rate", [0.02, 1])
def test_descent_stays_within_what_opacus_counts(rate):
    from opacus.accountants.analysis.rdp import compute_rdp, get_privacy_spent

    accountant = Accountant(2, 1e-5, 1000, 1)
    multiplier = accountant.pay_for_descent(rate, 300, "test")
    orders = list(np.arange(2.0, 40))
    losses = compute_rdp(q=rate, noise_multiplier=multiplier, steps=300, orders=orders)
    assert 1.6 < get_privacy_spent(orders=orders, rdp=losses, delta=1e-5)[0] <= 2


@pytest.mark.parametrize(("epsilon", "rate"), [(0.1, 0.4), (0.3, 0.5), (0.01, 0.4)])
def test_descent_at_a_high_order_gets_the_noise_that_large_batches_need(epsilon, rate):
    accountant = Accountant(epsilon, 1e-5, 1000, 1)
    unsampled = sigma_for(accountant.remaining / 400)
    # Where the noise is loud, sampling saves a factor of about the rate, and no more.
    assert 0.99 * rate * unsampled < accountant.pay_for_descent(rate, 400, "test") <= unsampled
    assert 0.9 * accountant.ledger().rho < accountant.ledger().spent <= accountant.ledger().rho
