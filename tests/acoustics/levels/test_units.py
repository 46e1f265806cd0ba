import numpy as np
import pytest

from seasift.acoustics.levels.bands import labels
from seasift.acoustics.levels.units import band_offsets_db, offsets_db, unit_of
from seasift.schemas.calibration import Calibration
from seasift.schemas.deployments import DeploymentSettings


def curve(*points):
    return Calibration(curve=[{"frequency_hz": hz, "full_scale_db": db} for hz, db in points])


def test_offsets_are_interpolated_inside_a_curve_and_never_extended():
    found = offsets_db(curve((300, 180), (100, 170)), np.array([99, 100, 150, 300, 301]))
    np.testing.assert_array_equal(found, [np.nan, 170, 172.5, 180, np.nan])


@pytest.mark.parametrize(("low_hz", "high_hz", "names"), [(16, 125, ["16", "125"]), (17, 120, ["20", "100"])])
def test_a_curve_reaches_the_bands_that_its_ends_name(low_hz, high_hz, names):
    known = np.array(labels(30))[~np.isnan(band_offsets_db(curve((low_hz, 170), (high_hz, 170)), 30))]
    assert [known[0], known[-1]] == names


@pytest.mark.parametrize(("high_hz", "offset_db"), [(2000, 175), (500, 180)])
def test_a_level_with_no_one_frequency_takes_the_curve_at_1_khz_or_its_nearer_end(high_hz, offset_db):
    assert unit_of(DeploymentSettings(calibration=curve((0, 170), (high_hz, 180)))).offset_db == offset_db
