"""The projection from embeddings to codes."""

import numpy as np

from seasift.acoustics.codes.projection import similarities
from seasift.acoustics.models.files import default_model_bytes
from seasift.acoustics.models.model import Model
from seasift.lab.projections import Embedded, embed, fit_projection, projection_for
from seasift.lab.simulate import recorder, sea
from seasift.lab.simulate.invented import invented_sound
from seasift.lab.simulate.renditions import Rendition
from seasift.lab.simulate.rng import Rng
from seasift.lab.simulate.scene import Scene


def share_paired(codes):
    """Rows 2n and 2n + 1 hold the same sound."""
    nearest = (similarities(codes, codes) - 9 * np.eye(len(codes))).argmax(axis=1)
    return np.mean(nearest == np.arange(len(codes)) ^ 1)


def test_codes_keep_what_belongs_to_a_sound_and_drop_a_louder_background():
    rng = np.random.default_rng(0)
    of_sound, of_sea = rng.standard_normal((2, 12, 100))
    sounds = np.repeat(np.arange(500), 2)
    values = rng.standard_normal((500, 12))[sounds] @ of_sound + rng.standard_normal((1000, 4)) @ of_sea[:4] * 3
    values = values.astype(np.float32)
    projection = fit_projection(Embedded(values[:800], sounds[:800], [""] * 800))
    assert share_paired(projection.encode(values[800:])) > 0.9


def test_an_embedding_that_is_shorter_than_a_code_still_gives_one():
    values = np.random.default_rng(0).standard_normal((40, 5), np.float32).repeat(2, axis=0)
    codes = fit_projection(Embedded(values, np.arange(80) // 2, [""] * 80)).encode(values)
    assert codes.shape == (80, 32)
    assert share_paired(codes) == 1


def test_the_shipped_projection_fits_the_shipped_model():
    def rendition(sound, turn):
        sea.wind(scene := Scene(Rng(sound, turn), 24_000))
        invented_sound(sound)(scene)
        scene.clip_verdicts = {}
        return Rendition(recorder.record(scene, 48_000)[0], 48_000, sound, "")

    model = Model.load(default_model_bytes())
    embedded = embed(model, (rendition(sound, turn) for sound in range(20) for turn in range(2)))
    assert share_paired(projection_for(model).encode(embedded.embeddings)) > 0.7
