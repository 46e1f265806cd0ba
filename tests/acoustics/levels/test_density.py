import numpy as np

from seasift.acoustics.levels.density import SpectralDensity


def test_counting_day_by_day_gives_what_sorting_all_the_minutes_does():
    rng, density = np.random.default_rng(0), SpectralDensity()
    whole, measured_s = np.full((900, 5), np.nan, np.float32), rng.uniform(1, 60, 900)
    # Later days are quieter, louder, and have more bands. The last band never has a level.
    for first, mean_db, n_bands in ((0, -5, 3), (300, -40, 5), (600, 30, 3)):
        day = slice(first, first + 300)
        whole[day, : min(n_bands, 4)] = rng.normal(mean_db, 6, (300, min(n_bands, 4)))
        density.add(whole[day, :n_bands], measured_s[day])
    for percent in (1, 50, 95):
        expected = np.append(np.nanpercentile(whole[:, :4], percent, axis=0), np.nan)
        np.testing.assert_allclose(density.percentile_db(percent), expected, atol=0.0501)
    mean_db = 10 * np.log10(np.average(10 ** (whole[:, 0] / 10), weights=measured_s))
    np.testing.assert_allclose(density.mean_db()[[0, 4]], [mean_db, np.nan], atol=1e-4)
    edges_db, probabilities = density.per_db(np.array([0, 3]))
    np.testing.assert_allclose(probabilities[0], np.histogram(whole[:, :3], edges_db, density=True)[0])
