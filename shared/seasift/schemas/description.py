"""What a deployment's owners say of it for data submissions. None of it changes a result."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from seasift.core.fields import Input, Name, one_line

MAX_DEPTH_M = 11_000
_EMAIL = re.compile(r"[^\s@<>,;]+@[^\s@<>,;]+\.[^\s@<>,;]+")
_LICENCE = re.compile(r"CC(?:0(?:10)?|(BY|BYNC)(?:40)?)")


def _email(text: str) -> str:
    if not _EMAIL.fullmatch(text):
        raise ValueError("must be one email address, such as data@example.org")
    return text


def _licence(given: object) -> object:
    """Take `cc by 4.0` for CC-BY. Another version is another licence, so it is left to be refused."""
    match = isinstance(given, str) and _LICENCE.fullmatch(re.sub(r"[\W_]", "", given.upper()))
    return {None: "CC0", "BY": "CC-BY", "BYNC": "CC-BY-NC"}[match[1]] if match else given


Licence = Literal["CC0", "CC-BY", "CC-BY-NC"]
Sentence = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(one_line)]


class DeploymentDescription(Input):
    deployment_code: Name | None = Field(
        None,
        title="Deployment code",
        description="Your lasting name for this deployment, such as TOLSTA_2019_03. Submissions are identified by it.",
    )
    water_depth_m: float | None = Field(
        None, gt=0, le=MAX_DEPTH_M, title="Water depth (m)", description="Metres from the surface to the seabed."
    )
    recorder_depth_m: float | None = Field(
        None, ge=0, le=MAX_DEPTH_M, title="Recorder depth (m)", description="Metres from the surface to the hydrophone."
    )
    recorder_type: Name | None = Field(None, title="Recorder type", description="Such as SoundTrap, AMAR or HARP.")
    recorder_serial: Name | None = Field(
        None, title="Recorder serial", description="Needed only if the files state no serial number, or several."
    )
    recording_duration_s: float | None = Field(
        None,
        gt=0,
        le=1e9,
        title="Recording duration (s)",
        description="Seconds recorded in each duty cycle. Needed only if the files show no regular cycle.",
    )
    recording_interval_s: float | None = Field(
        None,
        gt=0,
        le=1e9,
        title="Recording interval (s)",
        description="Seconds from the start of one duty cycle to the next: the same as the duration, if continuous.",
    )
    platform: Name | None = Field(
        None, title="Platform", description="Such as bottom-mounted mooring, or moored surface buoy."
    )
    project: Name | None = Field(None, title="Project", description="The project that the deployment belongs to.")
    funding: Sentence | None = Field(None, title="Funding", description="Who paid for the project.")
    organisation: Name | None = Field(None, title="Organisation", description="The name of the data's owner.")
    organisation_code: Name | None = Field(
        None,
        title="Organisation code",
        description="Its lasting short name, such as NEFSC. For PARS, the code that NOAA has given it.",
    )
    contact: Name | None = Field(None, title="Contact", description="The name of whoever answers for the data.")
    contact_email: Annotated[Name, AfterValidator(_email)] | None = Field(
        None, title="Contact's email", description="That person's address. Submissions publish it."
    )
    licence: Annotated[Licence | None, BeforeValidator(_licence)] = Field(
        None, title="Licence", description="The terms on which the results are published: CC0, CC-BY or CC-BY-NC."
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.water_depth_m and (self.recorder_depth_m or 0) > self.water_depth_m:
            raise ValueError("recorder_depth_m cannot be more than water_depth_m")
        if self.recording_interval_s and (self.recording_duration_s or 0) > self.recording_interval_s:
            raise ValueError("recording_duration_s cannot be more than recording_interval_s, which is start to start")
        return self


DESCRIPTIVE = set(DeploymentDescription.model_fields)
