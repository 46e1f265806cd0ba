from contextlib import closing
from hashlib import sha256

from seasift.inputs.archive.opening import open_source
from seasift.services.jobs import scorer
from seasift.services.jobs.messages import Assignment
from tests.support.in_process import small_model
from tests.support.scenes import scene


def test_the_latest_models_stay_loaded_within_their_bounds(tmp_path, monkeypatch):
    scene(tmp_path / "a.wav", 2)
    (entry,) = open_source(str(tmp_path), None).list()
    models = {"a": small_model(-1), "b": small_model(2), "c": small_model(3)}

    def loads(names):
        loaded = []
        for name in names:
            digest = sha256(models[name]).hexdigest()
            work = Assignment(
                str(tmp_path), None, entry, None, [], 1, {"frame_scores"}, {}, digest, 0, None, "CPUExecutionProvider"
            )
            scored = process.score(work, lambda name=name: loaded.append(name) or models[name], lambda: None)
            assert (scored.segments[0].scores > 0.5).all() == (name == "a")
        return "".join(loaded)

    with closing(scorer.Scorer(stall_s=60)) as process:
        monkeypatch.setattr(scorer, "MAX_LOADED_MODELS", 2)
        assert loads("abab") == "ab"
        assert loads("acab") == "cb"
        monkeypatch.setattr(scorer, "MAX_LOADED_BYTES", 1)
        assert loads("bbaab") == "ab"
