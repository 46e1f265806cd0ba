"""Why audio that was read is no effort. Each cause is also a recording's flag."""

from enum import StrEnum


class Cause(StrEnum):
    DEAD_SENSOR = "dead_sensor"
    DROPOUTS = "dropouts"
    SILENT = "silent"
    INVALID_SAMPLES = "invalid_samples"
    LOW_PASSED = "low_passed"
    HIGH_PASSED = "high_passed"


# Each follows "is no effort".
REASONS = {
    Cause.DEAD_SENSOR: "because it holds only faint, steady hiss, as from a dead or unplugged sensor",
    Cause.DROPOUTS: "because it has gaps filled with zeros or a held value",
    Cause.SILENT: "because it is digital silence",
    Cause.INVALID_SAMPLES: "because it holds samples that are not numbers",
    Cause.LOW_PASSED: "for classes that need high frequencies, because filtering or resampling removed them",
    Cause.HIGH_PASSED: "for classes that need low frequencies, because filtering removed them",
}
