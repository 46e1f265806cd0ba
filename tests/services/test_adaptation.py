import subprocess
import sys

import numpy as np
import pytest

from seasift.acoustics.codes.projection import Projection
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.acoustics.models.stamp import with_card
from seasift.lab.adapt import fitting
from seasift.lab.adapt.graph import with_code_heads
from seasift.lab.adapt.head import Head, TrainingSet, fit_and_test
from seasift.lab.projections import projection_for
from tests.support.default_model import default_model, sea
from tests.support.reviewing import answer, confused_site, errors, frame, teach


def test_the_graph_computes_the_head_and_leaves_other_classes_exactly_as_they_were():
    parent, audio = default_model(), sea(3, events=[("clicks", 0, 0.4)])
    scores, embedding = parent.outputs(audio, 48_000, ["scores", "embedding"])
    weights = np.random.default_rng(0).normal(0, 0.01, (2, len(embedding)))
    heads = {"new": Head(weights[0], 1), "clicks": Head(weights[1], -1)}
    graph = with_code_heads(default_model_bytes(), parent.card.class_names, projection_for(parent), heads)
    classes = (*parent.card.classes, parent.card.classes[0].model_copy(update={"name": "new"}))
    adapted = Model.load(with_card(graph, parent.card.model_copy(update={"classes": classes}))).run(audio, 48_000)
    assert (adapted[0], adapted[2]) == (scores[0], scores[2])
    offset = np.clip(np.log(scores[1] / (1 - scores[1])), -6, 6)
    expected = 1 / (1 + np.exp(-(weights @ embedding + [1, offset - 1])))
    np.testing.assert_allclose(adapted[[3, 1]], expected, rtol=1e-3)


def training_set(embeddings, present, recordings):
    return TrainingSet(
        embeddings, np.full(len(present), 0.95), present, np.ones(len(present), bool), np.c_[recordings, recordings]
    )


def test_what_only_tells_recordings_apart_is_not_recommended():
    rng, recordings = np.random.default_rng(0), np.arange(96) // 8
    of_recording = rng.normal(size=(12, 64))[recordings] + rng.normal(0, 0.1, (96, 64))
    _, outcome = fit_and_test("tonal", training_set(of_recording, recordings % 2 == 0, recordings), 0.9)
    assert not outcome.better
    of_recording[:, :16] += 4 * (recordings % 2 == 0)[:, None]
    _, outcome = fit_and_test("tonal", training_set(of_recording, recordings % 2 == 0, recordings), 0.9)
    assert (outcome.better, outcome.found, outcome.parent_false, outcome.false) == (True, 48, 48, 0)


@pytest.mark.parametrize(("axes", "from_codes"), [(np.eye(64, 32), True), (np.eye(64, 32, -32), False)])
def test_heads_read_codes_unless_codes_miss_the_difference(monkeypatch, axes, from_codes):
    rng, recordings = np.random.default_rng(0), np.arange(96) // 8
    present, embeddings = np.arange(96) % 2 == 0, rng.normal(size=(96, 64))
    embeddings[present, :16] += 4
    rows = training_set(embeddings, present, recordings)
    monkeypatch.setattr(fitting, "training_sets_from", lambda *_: [("tonal", rows)])
    site = fitting.SiteFacts({"tonal": 0.9}, Projection(axes.astype("f4"), np.zeros(32, "f4")), np.zeros((0, 32), "i1"))
    fitted = fitting.fit_heads(default_model(), [], site, "auto", lambda: None)
    assert fitted.outcomes[0].better
    assert bool(fitted.classes["tonal"].head) == (not fitted.embedding_heads) == (not fitted.notes) == from_codes


def test_adapting_needs_no_torch():
    code = "import sys, seasift.lab.adapt.assembly, seasift_cli.commands.adapt; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_too_few_reviews_are_refused_with_what_is_lacking(bench):
    confused_site(bench.folder, 1)
    bench.run()
    assert "no reviews" in bench.http.post("/adapt", json={"site": "Tolsta"}).json()["detail"]
    answer(bench, frame(0), "no")
    assert "0 yes in 0 recordings and 1 no in 1" in bench.http.post("/adapt", json={"site": "Tolsta"}).json()["detail"]
    assert len(bench.items("/models")) == 1


@pytest.mark.slow
def test_fifty_reviews_a_class_cut_false_alarms_fivefold_and_teach_a_new_class(bench):
    truth = confused_site(bench.folder, 30)
    bench.run()
    for name in ("tonal", "clicks"):
        teach(bench, truth, name, 50)
    made = bench.http.post("/adapt", json={"site": "Tolsta"}).json()
    assert made["recommended"] and made["from_codes"], made
    later = confused_site(bench.root / "later", 30, seed=1)
    for model in ("default", made["model"]):
        bench.run(bench.root / "later", site="Later", model=model)
    for name in ("tonal", "clicks"):
        before, after = (errors(bench, later, name, site="Later", model=each) for each in ("default", made["model"]))
        assert after[0] >= 0.9 * before[0] and before[2] >= max(20, 5 * after[2])
    found, present, false, _ = errors(bench, later, "deterrent", site="Later", model=made["model"])
    assert found >= 0.8 * present and false <= 0.1 * found
