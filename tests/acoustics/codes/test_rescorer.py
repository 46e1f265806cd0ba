"""The arithmetic of rescoring, where the ledger's tests cannot reach."""

import numpy as np
import pytest

from seasift.acoustics.codes.rescoring import Heard, Rescorer, Segment
from seasift.acoustics.frontends.frame import Frame
from seasift.acoustics.models.context import to_log_odds, to_scores, with_context, without_context
from seasift.acoustics.models.model import Model
from seasift.acoustics.results import PROBE, PROBE_CODE
from seasift.lab.projections import projection_for
from seasift.schemas.cards import CODE_BYTES
from tests.support.default_model import default_model, sea
from tests.support.heads import head, with_classes


def changed(name, **changes):
    card = default_model().card
    classes = tuple(each.model_copy(update=changes) if each.name == name else each for each in card.classes)
    return card.model_copy(update={"classes": classes, "parent": default_model().sha256})


@pytest.mark.parametrize("n_frames", [1, 2, 3, 7, 400])
def test_context_can_be_undone(n_frames):
    clicks, rng = default_model().card.classes[1], np.random.default_rng(n_frames)
    for _ in range(30):
        scores = to_scores(rng.normal(0, rng.uniform(0.5, 4), n_frames).clip(-9, 9))
        scores[rng.random(n_frames) < 0.2] = np.nan
        restored = without_context(with_context(scores[:, None], [clicks])[:, 0], clicks.context)
        np.testing.assert_allclose(to_log_odds(restored), to_log_odds(scores), atol=0.005)


def test_a_probe_is_scored_as_the_new_graph_scores_it_and_one_without_a_code_only_notes_the_noise():
    original, adapted = default_model(), Model.load(with_classes(clicks=1, bias=-1.5).onnx)
    mixed = Frame.intact(sea(3, events=[("clicks", 0, 0.3)]), 48_000)
    (outputs,), (expected,) = original.infer([mixed], ["scores", "embedding"]), adapted.infer([mixed], ["scores"])
    codes = projection_for(original).encode(outputs["embedding"][None])
    probes = np.array([(0, 1, -100, db, outputs["scores"][1], 0, 0, 0, 0) for db in (-70, -60)], PROBE)
    heard = Heard(codes, np.array([(0, 1, -70, codes[0])], PROBE_CODE), 48_000, is_high_passed=False)
    found = Rescorer.between(original.card, adapted.card).rescore(Segment(outputs["scores"][None], probes), heard)
    assert abs(to_log_odds(expected["scores"])[1] - to_log_odds(outputs["scores"])[1]) > 0.1
    np.testing.assert_allclose(
        to_log_odds(found.probes["score"]), [to_log_odds(expected["scores"])[1], np.nan], atol=0.01
    )
    np.testing.assert_equal(found.probes[["noise_db", "level_db"]].tolist(), [(-100, -70), (-100, np.nan)])


@pytest.mark.parametrize(("new_bias", "is_known"), [(0, False), (20, True)])
def test_a_head_is_not_taken_off_a_score_too_sure_to_tell_what_was_under_it(new_bias, is_known):
    source, target = (changed("tonal", head=head(0, adds_to_parent=True, bias=b, spread=0)) for b in (25, new_bias))
    heard = Heard(np.ones((1, CODE_BYTES), np.int8), np.zeros(0, PROBE_CODE), 48_000, is_high_passed=False)
    found = Rescorer.between(source, target).rescore(Segment(np.ones((1, 3), np.float32), np.zeros(0, PROBE)), heard)
    assert (found is not None) == is_known


def test_what_codes_cannot_give_is_refused():
    original, on_codes = default_model().card, changed("tonal", head=head(0, adds_to_parent=True))
    on_embedding, unlisted = changed("tonal", embedding_head=True), changed("tonal")
    assert Rescorer.between(original, on_codes)
    for source, target in [
        (on_codes, original),
        (original, on_embedding),
        (on_embedding, on_codes),
        (unlisted, on_codes),
        (original, unlisted),
    ]:
        assert Rescorer.between(source, target) is None
