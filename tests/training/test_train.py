import numpy as np
import pytest
import soundfile

from seasift.acoustics.frontends.relative import views
from seasift.acoustics.models.contour_model import contour_model
from seasift.acoustics.models.model import Model
from seasift.core.errors import InvalidInputError
from seasift_cli.commands import train as command
from seasift_cli.main import app
from tests.support.default_model import default_model, sea
from tests.support.scenes import scene


def train(*arguments):
    app(["train", *map(str, arguments)], standalone_mode=False)


def test_without_torch_the_message_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    with pytest.raises(InvalidInputError, match="`train` extra"):
        train("-o", tmp_path / "model.onnx")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--hold-out 0.1", "for labels"),
        ("labels.csv --folds 3", "takes no --folds"),
        ("--from-scratch --go-on-from a.onnx", "not both"),
        ("--from-scratch --only vessel", "needs weights"),
        ("--recipe stacked", "needs labels"),
        ("--recipe whistle-contour --name default", "ships with Seasift"),
        ("--recipe stacked labels.csv --folds 3", "takes no --folds"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(arguments, cause):
    with pytest.raises(InvalidInputError, match=cause):
        train(*arguments.split())


@pytest.mark.slow
def test_training_goes_on_only_from_a_model_of_its_own_recipe():
    pytest.importorskip("timm")
    from seasift_training.default.network import Network
    from seasift_training.default.weights import start_from

    with pytest.raises(InvalidInputError, match="only from a model that the default recipe"):
        start_from(Network(), contour_model("other"))


@pytest.mark.slow
def test_an_empty_file_of_weights_is_refused(tmp_path):
    pytest.importorskip("timm")
    from seasift_training.papers.backbones import EFFICIENTNET, pretrained

    (tmp_path / "weights.pth").touch()
    with pytest.raises(InvalidInputError, match="could not be loaded"):
        pretrained(EFFICIENTNET, tmp_path / "weights.pth")


@pytest.mark.slow
def test_a_file_of_weights_must_be_the_backbones_own(tmp_path):
    torch, timm = pytest.importorskip("torch"), pytest.importorskip("timm")
    from seasift_training.papers.backbones import EFFICIENTNET, pretrained

    own = timm.create_model(EFFICIENTNET).state_dict()
    torch.save(own, tmp_path / "own.pth")
    assert torch.equal(pretrained(EFFICIENTNET, tmp_path / "own.pth").conv_head.weight, own["conv_head.weight"])
    torch.save(torch.nn.Linear(2, 2).state_dict(), tmp_path / "other.pth")
    with pytest.raises(InvalidInputError, match="another network's weights"):
        pretrained(EFFICIENTNET, tmp_path / "other.pth")


@pytest.mark.slow
def test_a_search_in_which_every_trial_diverges_says_so(tmp_path, monkeypatch):
    pytest.importorskip("timm")

    def diverge(*_):
        raise InvalidInputError("Training diverged.")

    monkeypatch.setattr("seasift_training.papers.whistle.fit", diverge)
    for day in range(1, 5):
        scene(tmp_path / f"r_2024030{day}_120000.wav", 3, seed=day).with_suffix(".txt").write_text("0\t1\ttonal\n")
    options = "--recipe whistle-cnn --unlabelled ambient --folds 1 --trials 1 --workers 1"
    with pytest.raises(InvalidInputError, match="every trial"):
        train(tmp_path, "-o", tmp_path / "new.onnx", *options.split())


@pytest.mark.slow
def test_a_tiny_run_writes_a_model_that_its_seed_fixes(tmp_path, request):
    # Training flushes subnormal floats for the whole process, and Hypothesis refuses to run after that.
    request.addfinalizer(lambda: pytest.importorskip("torch").set_flush_denormal(False))
    pytest.importorskip("torch")
    paths = [tmp_path / "a.onnx", tmp_path / "b.onnx"]
    for path in paths:
        train(
            "-o",
            path,
            "--name",
            "tiny",
            "--seed",
            5,
            "--scenes",
            100,
            "--epochs",
            2,
            "--trial-hours",
            0,
            "--workers",
            2,
        )
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert Model.load(paths[0].read_bytes()).card.class_names == ("tonal", "clicks", "vessel")
    assert sorted(tmp_path.iterdir()) == paths
    with pytest.raises(InvalidInputError, match="already exists"):
        train("-o", paths[0])


@pytest.mark.slow
def test_the_shipped_file_holds_its_whole_network_and_agrees_with_torch():
    torch = pytest.importorskip("torch")
    from seasift.acoustics.models.files import default_model_bytes
    from seasift_training.default.network import Network
    from seasift_training.default.weights import start_from

    network, audio = Network().eval(), sea(3, events=[("tonal", 0, 3), ("clicks", 0, 3)])
    start_from(network, default_model_bytes())
    outputs = network(*(torch.from_numpy(view)[None] for view in views(audio, 48_000).values()))
    np.testing.assert_allclose(
        default_model().run(audio, 48_000, "embedding"), outputs.embedding[0].detach(), atol=1e-3
    )


@pytest.mark.slow
def test_teaching_one_class_leaves_the_others_as_they_were(tmp_path, request):
    request.addfinalizer(lambda: pytest.importorskip("torch").set_flush_denormal(False))
    pytest.importorskip("torch")
    train("--only", "vessel", "--scenes", 100, "--trial-hours", 0, "--workers", 1, "-o", tmp_path / "mine.onnx")
    model, audio = Model.load((tmp_path / "mine.onnx").read_bytes()), sea(3, events=[("tonal", 0, 1)])
    after, before = model.run(audio, 48_000), default_model().run(audio, 48_000)
    assert after[:2].tolist() == before[:2].tolist() and after[2] != before[2]
    assert model.card.classes[:2] == default_model().card.classes[:2]


def warble(path, seed, present):
    """Quiet sea, and perhaps a sound that the simulator does not make."""
    audio, time_s = sea(3, seed=seed), np.arange(3 * 48_000) / 48_000
    gate = (time_s + seed / 7) % 0.5 < 0.2
    bands = sum(np.sin(2 * np.pi * pitch_hz * time_s + 8 * np.sin(2 * np.pi * 31 * time_s)) for pitch_hz in (700, 1900))
    path.parent.mkdir(exist_ok=True, parents=True)
    soundfile.write(path, audio + present * audio.std() * gate * bands, 48_000)
    return soundfile.read(path, dtype="float32")[0]


@pytest.mark.slow
def test_a_users_clips_teach_the_shipped_network_a_class_of_their_own(tmp_path, request, capsys):
    request.addfinalizer(lambda: pytest.importorskip("torch").set_flush_denormal(False))
    pytest.importorskip("torch")
    for seed in range(10):
        warble(tmp_path / "clips" / ("warbler" if seed % 2 else "ambient") / f"{seed}.wav", seed, seed % 2)
    options = ("--label", "warbler", "--scenes", 500, "--epochs", 10, "--trial-hours", 0, "--credit", "By us.")
    train(tmp_path / "clips", "-o", tmp_path / "mine.onnx", *options)
    model = Model.load((tmp_path / "mine.onnx").read_bytes())
    assert (model.card.name, model.card.class_names) == ("mine", ("tonal", "clicks", "vessel", "warbler"))
    assert model.card.description.endswith("By us.") and "did not learn from" in capsys.readouterr().out
    absent, present = (model.run(warble(tmp_path / "new.wav", 99, each), 48_000)[3] for each in (0, 1))
    assert absent < 0.5 < present
    assert model.run(sea(3, events=[("tonal", 0, 3)]), 48_000)[0] > 0.9


@pytest.mark.slow
def test_calibration_undoes_overconfidence_and_thresholds_keep_every_rate():
    pytest.importorskip("torch")
    from seasift_training.default.calibration import choose_threshold, fit_scaling

    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, 20_000)
    labels = (rng.random(20_000) < 1 / (1 + np.exp(-truth))).astype(float)
    labels[:500] = np.nan
    assert fit_scaling(2 * truth + 1, labels) == pytest.approx((0.5, -0.5), abs=0.05)

    quiet, noisy = np.zeros(10_000), np.linspace(0, 0.9, 10_000)
    assert choose_threshold("tonal", quiet, [quiet]) == 0.5
    assert choose_threshold("tonal", quiet[:0], [quiet]) == 0.5, "a tiny run may hold out no negative"
    assert (noisy >= choose_threshold("tonal", quiet, [quiet, noisy])).mean() <= 0.001
    assert 0.02 < (noisy >= choose_threshold("tonal", noisy, [quiet])).mean() <= 0.03
    assert (noisy >= choose_threshold("minke", noisy, [quiet])).mean() <= 0.003
