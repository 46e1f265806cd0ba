"""The labelled real frames, and the default model's figures on them."""

from functools import cache

from seasift.evaluation.comparison import compare
from seasift.labels.frames import cut
from seasift.labels.reading import LabelOptions, read_labels
from seasift.models.card import PRIORITY
from tests.support.default_model import default_model
from tests.support.reference import SHARED


@cache
def labelled_frames():
    return cut(read_labels([SHARED / "recordings/labels.csv"], PRIORITY, LabelOptions()), 3, 3)


@cache
def figures_on_real_frames():
    return compare([default_model()], labelled_frames()).models[0].frames.classes
