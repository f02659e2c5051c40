from itertools import permutations
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from clinic import clinic
from referrals import referrals

import manikin
from manikin.cli.main import main
from manikin.encoding.variables import EncodedRows, Variable
from manikin.generators.causal.scoring import Scorer
from manikin.generators.causal.search import Knowledge, edges_along, search_order
from manikin.runtime.errors import ManikinError
from manikin.synthesis.causal.graph_file import read_graph

TRUE = {("sex", "hours"), ("sex", "referred"), ("hours", "referred"), ("need", "referred")}
REAL = referrals(4000, 0)


@pytest.fixture
def under(tmp_path):
    def learn(text, frame=REAL):
        (tmp_path / "given.toml").write_text(text)
        return manikin.learn_graph(frame, graph=tmp_path / "given.toml")

    return learn


def test_the_true_graph_is_learned_even_with_the_outcome_first():
    assert set(manikin.learn_graph(REAL).edges) == TRUE
    turned = manikin.learn_graph(REAL.select("referred", pl.exclude("referred")))
    assert set(turned.edges) == TRUE


def test_the_search_finds_as_few_edges_as_the_best_of_all_orders():
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 3000))
    c += a + b
    d += c
    e += d - a
    ranks = np.argsort(np.argsort([e, c, d, a, b])) * 40 // 3000
    rows = EncodedRows([Variable(np.arange(40.0))] * 5, ranks.astype(np.uint8), [None] * 5, None)
    scorer, knowledge = Scorer(rows), Knowledge.none(5)
    fewest = min(edges_along(scorer, knowledge, list(o)).sum() for o in permutations(range(5)))
    assert edges_along(scorer, knowledge, search_order(scorer, knowledge)).sum() == fewest == 5


def test_tiers_and_required_and_forbidden_edges_steer_the_search(under):
    edges = under(
        'tiers = [["hours"], ["sex"]]\nrequired = ["region -> need"]\n'
        'forbidden = ["need -> referred", "referred -> need"]'
    ).edges
    assert {("hours", "sex"), ("region", "need")} <= set(edges)
    assert all({"need", "referred"} != set(edge) for edge in edges)


def test_given_edges_stand_but_yield_to_tiers_and_forbidden_ones(under):
    graph = under(
        'edges = ["hours -> sex", "need→referred", "region -> need"]\n'
        'tiers = ["sex", "hours"]\nforbidden = ["region -> need"]'
    )
    assert set(graph.edges) == {("sex", "hours"), ("need", "referred")}
    assert "Turned round, for the tiers or the rules: hours -> sex" in repr(graph)


def test_an_edge_deleted_from_the_saved_file_is_gone_from_the_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    REAL.write_csv("real.csv")
    assert main(["graph", "real.csv", "-o", "graph.toml"]) == 0
    file = tmp_path / "graph.toml"
    assert set(read_graph(file).edges) == TRUE
    file.write_text(file.read_text().replace('"sex -> hours",', ""))
    fit = ["fit", "real.csv", "--method", "causal", "--set", "graph=graph.toml", "--seed", "1"]
    assert main([*fit, "--force", "-o", "graph.toml"]) == 2
    assert main([*fit, "-o", "model"]) == 0
    model = manikin.load("model")
    assert (
        np.ptp(model.sample(seed=1)["sex", "hours"].group_by("sex").mean()["hours"].to_numpy())
        < 1.5
    )
    assert any("is an assumption" in note for note in model.protections())


def test_awkward_names_survive_the_file_and_stay_text_in_the_picture(tmp_path):
    names = {"sex": "a -> b", "hours": '<script>"x"</script>'}
    graph = manikin.learn_graph(REAL.rename(names))
    graph.save(tmp_path / "graph.toml")
    assert list(read_graph(tmp_path / "graph.toml").edges) == graph.edges
    assert set(names.values()) <= set(
        ElementTree.parse(tmp_path / "graph.svg").getroot().itertext()
    )


def test_a_rule_keeps_its_edge_unless_that_is_forbidden(under):
    assert ("sex", "pregnant") in under('edges = ["age -> weight"]', clinic()).edges
    graph = under('edges = []\nforbidden = ["sex -> pregnant"]', clinic())
    assert ("sex", "pregnant") not in graph.edges and "sex and pregnant" in repr(graph)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('edges = ["sex -> need", "need -> hours", "hours -> sex"]', "go in a circle"),
        ('required = ["sex -> need"]\ntiers = [["need"], ["sex"]]', "goes against the tiers"),
        ('required = ["sex -> need"]\nforbidden = ["sex->need"]', "both requires and forbids"),
        ('tiers = [["sex"], ["sex"]]', "twice"),
        ('edges = ["sex, need"]', "is no edge"),
        ('edges = ["Sex -> need"]', "Did you mean 'sex'"),
        ("", "is empty"),
        ("edge = []", "unknown field"),
        ("version = 2", "newer graph format"),
    ],
)
def test_a_wrong_file_names_the_cause(text, cause, under):
    with pytest.raises(ManikinError, match=cause):
        under(text, REAL.head(200))


def test_tiers_cannot_put_a_total_before_its_parts(under):
    with pytest.raises(ManikinError, match="a rule needs them the other way"):
        under('tiers = [["total"], ["ward"]]', clinic())
