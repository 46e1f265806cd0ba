"""The published recipes, at the smallest size that can show that they work."""

import numpy as np
import pytest
import scipy.signal

from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from seasift.inputs.labels.frames import cut
from seasift.inputs.labels.reading import LabelOptions, read_labels
from seasift.inputs.labels.recordings import LabelledRecording
from seasift.schemas.cards import PRIORITY
from seasift_cli.main import app
from tests.support.default_model import sea
from tests.support.scenes import scene

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def torch():
    pytest.importorskip("timm")
    return pytest.importorskip("torch")


def labelled_days(folder, n_days, duration_s, events):
    for day in range(1, n_days + 1):
        path = scene(folder / f"r_202403{day:02}_120000.wav", duration_s, *events, seed=day)
        path.with_suffix(".txt").write_text("".join(f"{at_s}\t{at_s + s}\t{name}\n" for name, at_s, s in events))
    return folder


def train(folder, recipe, *options):
    arguments = ["--recipe", recipe, folder, "--unlabelled", "ambient", "-o", folder / "new.onnx", "--workers", 1]
    app(["train", *map(str, [*arguments, *options])], standalone_mode=False)
    return Model.load((folder / "new.onnx").read_bytes())


def test_the_networks_are_as_published():
    from seasift_training.papers.whistle_networks import PUBLISHED, Network
    from seasift_training.papers.white import decay, head

    assert sum(each.numel() for each in head(4).parameters()) == 788_228
    assert [decay(step) for step in (0, 89, 90, 180, 900)] == [1, 1, 0.75, 0.75**2, 1]
    shapes = [tuple(each.shape) for each in Network(PUBLISHED["whistle-cnn"], None).parameters() if each.dim() > 1]
    assert shapes == [(16, 3, 7, 7), (32, 16, 5, 5), (32, 32 * 12 * 12), (16, 32), (2, 16)]


def test_each_augmentation_changes_one_thing():
    from seasift_training.papers.augmentation import add_noise, shift_pitch, shift_time

    time_s = np.arange(144_000) / 48_000
    beep = (np.sin(2 * np.pi * 8000 * time_s) * (abs(time_s - 2.5) < 0.2)).astype(np.float32)
    for factor in (0.5, 1.5):
        shifted = shift_pitch(beep, 48_000, factor)
        assert np.abs(np.fft.rfft(shifted)).argmax() / 3 == pytest.approx(8000 * factor, abs=60)
        assert np.average(time_s, weights=shifted**2) == pytest.approx(2.5, abs=0.02)
    assert np.average(time_s, weights=shift_time(beep, -9600) ** 2) == pytest.approx(2.3, abs=0.001)
    noise = np.random.default_rng(0).standard_normal(144_000, np.float32)
    before, after = (
        np.median(scipy.signal.welch(x)[1]) for x in (noise, add_noise(noise, 3, np.random.default_rng(1)))
    )
    assert 10 * np.log10(after / before) == pytest.approx(3, abs=0.1)


def test_whistle_labels_are_checked_for_length_band_and_steadiness(tmp_path):
    from seasift_training.papers.whistle_labels import without_outliers

    scene(tmp_path / "a.wav", 60, *(("tonal", at_s, 1) for at_s in range(0, 60, 4)))
    boxes = [(at_s + 0.3, at_s + 0.7, 5000) for at_s in range(0, 48, 4)]
    boxes += [(48, 50.5, 5000), (52.3, 52.7, 1000), (56.8, 57.2, 5000)]
    (tmp_path / "a.txt").write_text("".join(f"{a}\t{b}\ttonal\n\\\t{low}\t19000\n" for a, b, low in boxes))
    frames = cut(read_labels([tmp_path], PRIORITY, LabelOptions(rest_is_ambient=True)), 0.8, 0.4)
    kept, (note,) = without_outliers(frames)
    assert "1 not 0.40 to 0.40 s long, 1 outside 3 to 20 kHz, 1 unsteady" in note
    assert all(frame.verdicts["tonal"] == 1 for frame in set(frames) - set(kept))
    assert max(frame.start for frame in kept if frame.verdicts["tonal"] == 1) < 45 * 48_000


@pytest.mark.parametrize(("recipe", "n_days"), [("stacked", 10), ("standard", 4)])
def test_whites_recipes_learn_exclusive_classes(tmp_path, capsys, recipe, n_days):
    folder = labelled_days(tmp_path, n_days, 12, [("tonal", 0, 3), ("clicks", 0, 6), ("vessel", 9, 3)])
    model = train(folder, recipe, "--gain", 30, "--batch-size", 8).with_gain(30)
    assert (model.card.exclusive, model.card.class_names) == (True, PRIORITY)
    assert "agrees with torch" in capsys.readouterr().err
    assert model.learned_from < {LabelledRecording.of(path, [], 1).lasting_mark for path in folder.glob("*.wav")}
    scores = [model.run(sea(3, events=events, seed=99), 48_000) for events in ([], [("tonal", 0, 3), ("clicks", 0, 3)])]
    assert scores[1][0] > 0.5 > scores[0].max()


def test_the_small_whistle_network_is_searched_cross_validated_and_learns(tmp_path, capsys):
    folder = labelled_days(tmp_path, 8, 5, [("tonal", 0, 2.4)])
    (folder / "response.csv").write_text("Frequency (kHz),Sensitivity (dB)\n1,-170\n30,-174\n")
    options = ["--epochs", 8, "--trials", 2, "--batch-size", 8, "--learning-rate", 1e-3]
    model = train(folder, "whistle-cnn", *options, "--response", folder / "response.csv")
    assert "best of 2 trials" in model.card.description
    assert model.card.description.count("(epoch") == 5
    assert model.card.front_end.parameters["response_hz"] == (1000, 30_000)
    quiet, whistle = (model.run(sea(1, events=each, seed=99)[:38_400], 48_000)[0] for each in ([], [("tonal", 0, 1)]))
    assert whistle > quiet


def test_vgg16_is_trained_whole_and_exported(tmp_path):
    import onnx

    from seasift_training.papers.backbones import VGG16, pretrained

    model = train(labelled_days(tmp_path, 3, 2, [("tonal", 0, 0.8)]), "whistle-vgg16", "--epochs", 1, "--folds", 1)
    assert (model.card.frame_s, model.card.hop_s) == (0.8, 0.4)
    weights = map(onnx.numpy_helper.to_array, onnx.load(tmp_path / "new.onnx").graph.initializer)
    first = next(each for each in weights if each.shape == (64, 3, 3, 3))
    assert 0 < np.abs(first - pretrained(VGG16, None).features[0].weight.detach().numpy()).max() < 1e-3


def test_labels_with_no_ambient_time_are_refused_before_any_work(tmp_path):
    labelled_days(tmp_path, 3, 6, [("tonal", 0, 3)])
    with pytest.raises(InvalidInputError, match="--unlabelled ambient"):
        app(["train", "--recipe", "stacked", str(tmp_path), "-o", str(tmp_path / "m.onnx")], standalone_mode=False)
