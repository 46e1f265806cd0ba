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
