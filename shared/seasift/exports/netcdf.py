"""One day of millidecade spectra as a netCDF file, in the layout of MBARI's pbp."""

import io
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasift.core.spans import MINUTE_US, SECOND_US, from_us
from seasift.derive.unusable import bounds_us
from seasift.queries.spectra.minutes import DAY_US, SpectraDay
from seasift.queries.spectra.quality import Quality, quality_flags
from seasift.schemas.deployments import DeploymentSettings, channel_label
from seasift.store.registry import applied_settings_of

_COMPRESSED = {"compression": "gzip", "compression_opts": 3, "shuffle": True, "fletcher32": True}
_MINUTES_IN_CHUNK = 60
_METHOD = (
    "Welch's method for each UTC minute: Hann windows of 1 s that overlap by half, no detrending, averaged as power "
    "in hybrid millidecade bands. Windows with dropouts, skipped or unusable time and dead sensors are left out."
)
_VARIABLES: dict[str, dict[str, Any]] = {
    "time": {
        "standard_name": "time",
        "long_name": "Start of the minute, in UTC",
        "units": "seconds since 1970-01-01T00:00:00Z",
        "coverage_content_type": "coordinate",
    },
    "frequency": {
        "standard_name": "sound_frequency",
        "long_name": "Centre of the hybrid millidecade band",
        "units": "Hz",
        "coverage_content_type": "coordinate",
    },
    "psd": {
        "standard_name": "sound_intensity_in_water",
        "long_name": "Mean-square sound pressure spectral density, one-sided, in dB re 1 µPa^2/Hz",
        "units": "dB",
        "comment": "As defined in ISO 18405, 3.1.3.13. The sensitivity has been applied.",
        "coverage_content_type": "physicalMeasurement",
    },
    "psd_dbfs": {
        "long_name": "UNCALIBRATED spectral density, one-sided, in dB re full scale squared per Hz",
        "units": "dBFS",
        "comment": "This is not sound pressure. It can be compared only within its own deployment.",
        "coverage_content_type": "physicalMeasurement",
    },
    "effort": {
        "long_name": "Audio that was measured in the minute",
        "units": "seconds",
        "coverage_content_type": "qualityInformation",
    },
    "sensitivity": {
        "long_name": "Sensitivity of the whole recorder, in dB re 1 V/µPa, taking a sample of 1.0 as 1 V",
        "units": "dB",
        "comment": "It includes the gain and the converter's range. NaN outside the calibration's curve.",
        "coverage_content_type": "physicalMeasurement",
    },
    "quality_flag": {
        "long_name": "Quality of the spectral density",
        "flag_values": np.array(list(Quality), np.int8),
        "flag_meanings": " ".join(each.name.lower() for each in Quality),
        "comment": "1: passed the checks. 2: not calibrated. 3: clipped, under half a minute of effort, or at 0 or "
        "1 Hz, where the recorder's offset lies. 4: no value.",
        "coverage_content_type": "qualityInformation",
    },
}


def day_as_netcdf(day: SpectraDay, serial: str | None) -> bytes:
    """With no calibration it has `psd_dbfs` and no `psd`, so that no program can take it for sound pressure."""
    import h5netcdf  # slow to import, and nothing else needs it

    settings, buffer = applied_settings_of(day.job.deployment), io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:

        def add(name: str, dimensions: tuple[str, ...], values: NDArray[Any], **options: Any) -> None:
            file.create_variable(name, dimensions, data=values, **options).attrs.update(_VARIABLES[name])

        file.dimensions = dict(zip(("time", "frequency"), day.psd_db.shape, strict=True))
        grid = _COMPRESSED | {"chunks": (_MINUTES_IN_CHUNK, len(day.centres_hz))}
        add("time", ("time",), day.starts_us // SECOND_US)
        add("frequency", ("frequency",), day.centres_hz.astype(np.float32))
        add("psd" if settings.calibration else "psd_dbfs", ("time", "frequency"), day.psd_db, fillvalue=np.nan, **grid)
        add("effort", ("time",), day.effort_s.round(3).astype(np.float32))
        if settings.calibration:
            add("sensitivity", ("frequency",), -day.offsets_db.astype(np.float32))
        add("quality_flag", ("time", "frequency"), quality_flags(day), **grid)
        attributes = _of_day(day, settings) | _of_deployment(day, settings, serial)
        file.attrs.update({name: value for name, value in attributes.items() if value not in (None, "")})
    return buffer.getvalue()


def _of_day(day: SpectraDay, settings: DeploymentSettings) -> dict[str, Any]:
    kind = "Hybrid millidecade spectra" if settings.calibration else "UNCALIBRATED hybrid millidecade spectra"
    reasons = [
        part.reason
        for part in settings.unusable
        if bounds_us(part)[0] < day.start_us + DAY_US and bounds_us(part)[1] > day.start_us
    ]
    comments = [f"Marked as unusable: {'; '.join(dict.fromkeys(reasons))}."] if reasons else []
    if n_estimated := int(day.is_estimated.sum()):
        comments.append(
            f"The clock was corrected after the audio was read, so {n_estimated} of these minutes share up to 15 s "
            "of their spectrum with a neighbour."
        )
    return {
        "Conventions": "COARDS, CF-1.6, ACDD-1.3",
        "title": f"{kind} at {day.job.deployment.site.name}, {from_us(day.start_us):%Y-%m-%d}",
        "summary": _METHOD,
        "comment": " ".join(comments),
        "source": f"Seasift {version('seasift')}",
        "date_created": f"{datetime.now(UTC):%Y-%m-%d}",
        "cdm_data_type": "TimeSeries",
        "standard_name_vocabulary": "CF Standard Name Table v80",
        "time_coverage_start": f"{from_us(day.start_us):%Y-%m-%dT%H:%M:%SZ}",
        "time_coverage_end": f"{from_us(day.start_us + DAY_US - MINUTE_US):%Y-%m-%dT%H:%M:%SZ}",
        "time_coverage_duration": "P1D",
        "time_coverage_resolution": "PT1M",
        "sample_rate_hz": day.rate_hz,
    }


def _of_deployment(day: SpectraDay, settings: DeploymentSettings, serial: str | None) -> dict[str, Any]:
    has_position = settings.latitude is not None
    return {
        "site": day.job.deployment.site.name,
        "deployment": day.job.deployment_id,
        "channel": channel_label(day.job.channel),
        "geospatial_bounds": f"POINT ({settings.latitude} {settings.longitude})" if has_position else None,
        "instrument": " ".join(filter(None, (settings.recorder_type, serial))),
        "institution": settings.organisation,
        "creator_name": settings.contact,
        "creator_email": settings.contact_email,
        "acknowledgement": settings.funding,
        "license": settings.licence,
        **settings.model_dump(include={"project", "platform", "deployment_code", "water_depth_m", "recorder_depth_m"}),
        **settings.model_dump(include={"clock_offset_s", "clock_drift_s_per_day"}),
    }
