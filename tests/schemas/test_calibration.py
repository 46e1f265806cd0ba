import pytest
from pydantic import ValidationError

from seasift.schemas.calibration import Calibration


@pytest.mark.parametrize(
    ("given", "offset_db"),
    [
        ({"full_scale_db": 176}, 176),
        ({"sensitivity_db": -177, "peak_to_peak_volts": 6}, 186.54),
        ({"sensitivity_db": -170, "peak_to_peak_volts": 3}, 173.52),
        ({"sensitivity_db": -170, "peak_to_peak_volts": 3, "gain_db": 12}, 161.52),
    ],
)
def test_both_forms_give_the_level_of_full_scale(given, offset_db):
    assert Calibration(**given).full_scales_db() == pytest.approx([offset_db], abs=0.005)


@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ({"sensitivity_db": 170, "peak_to_peak_volts": 3}, "negative"),
        ({"full_scale_db": -176}, "positive"),
        ({"sensitivity_db": -170}, "peak_to_peak_volts"),
        ({"full_scale_db": 176, "gain_db": 6}, "not both"),
    ],
)
def test_a_wrong_sign_or_half_a_form_is_refused(given, hint):
    with pytest.raises(ValidationError, match=hint):
        Calibration(**given)


def points(*fields):
    return [{"frequency_hz": 10 * index} | each for index, each in enumerate(fields)]


HYDROPHONE, END_TO_END = {"sensitivity_db": -170}, {"full_scale_db": 176}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"curve": points(HYDROPHONE, HYDROPHONE)}, "needs peak_to_peak_volts"),
        ({"curve": points(END_TO_END, END_TO_END), "gain_db": 6}, "leave those out"),
        ({"curve": points(END_TO_END, END_TO_END), "full_scale_db": 176}, "not both"),
        ({"curve": points(END_TO_END, HYDROPHONE)}, "all points"),
        ({"curve": points(END_TO_END, END_TO_END | HYDROPHONE)}, "either"),
        ({"curve": points(END_TO_END) * 2}, "two points at 0 Hz"),
        ({"curve": []}, "at least 2"),
    ],
)
def test_a_curve_must_be_one_whole_form(given, cause):
    with pytest.raises(ValueError, match=cause):
        Calibration(**given)
