"""Gather what a submission needs, and note all that it lacks, so that one refusal can name everything."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import Session

from seasift.core.errors import InvalidInputError
from seasift.core.spans import from_us
from seasift.exports.about import settings_behind
from seasift.queries.scope.notes import no_effort, progress_of
from seasift.queries.scope.resolving import resolve
from seasift.queries.scope.series import sites_in
from seasift.queries.submissions.recorder import RecorderFacts, Schedule, read_recorder
from seasift.queries.submissions.results import BinResults, Stay, results_at_site
from seasift.schemas.deployments import DeploymentSettings
from seasift.schemas.description import DESCRIPTIVE
from seasift.schemas.submissions import SubmissionQuery, by_class
from seasift.store.catalogue import model_title
from seasift.store.registry import applied_thresholds_of, settings_of
from seasift.store.tables import Deployment, Job

_WHERE_TO_SET = (
    "Set a deployment's fields on its page or in the spreadsheet that you import, or as in "
    "`seasift deployments change ID --{} VALUE`."
)
_DUTY_CYCLE = ("recording_duration_s", "recording_interval_s")


@dataclass(frozen=True)
class Submitted:
    """One deployment of a submission."""

    stay: Stay
    settings: DeploymentSettings
    recorder: RecorderFacts

    @property
    def job(self) -> Job:
        return self.stay.job

    @property
    def site_name(self) -> str:
        return self.job.deployment.site.name

    @property
    def serial(self) -> str | None:
        return self.recorder.serial_or(self.settings.recorder_serial)

    @property
    def given_schedule(self) -> Schedule | None:
        duration_s, interval_s = self.settings.recording_duration_s, self.settings.recording_interval_s
        return Schedule(duration_s, interval_s) if duration_s and interval_s else None

    @property
    def schedule(self) -> Schedule:
        schedule = self.recorder.schedule or self.given_schedule
        assert schedule  # or the submission was refused
        return schedule

    @property
    def software(self) -> str:
        return f"Seasift {version('seasift')}, model {model_title(self.job.model)}"

    def thresholds_in_words(self, classes: Sequence[str]) -> str:
        thresholds = applied_thresholds_of(self.job)
        return ", ".join(f"{name} {thresholds[name]:g}" for name in classes if name in thresholds) or "none"


class Submission:
    """The deployments that a query is about. Call `refuse_if_incomplete` before reading their results."""

    def __init__(self, session: Session, query: SubmissionQuery, required: Sequence[str]) -> None:
        """`required` names the settings that every deployment must have."""
        self._session, self._query = session, query
        self.scope = resolve(session, query)
        self.faults: list[str] = []
        self.n_withheld = Counter[str]()  # by group of classes: the bins read so far that have effort but no result
        self._complaints = defaultdict[str, list[Job]](list)
        self._unset: list[str] = []
        stays = [Stay.of(site, job) for site in sites_in(session, self.scope, query) for job in site.jobs]
        found = [Submitted(stay, _settings(stay.job), read_recorder(session, stay.job)) for stay in stays if stay]
        self.deployments = [each for each in found if each.recorder.rates_hz]
        unfinished = self._check_finished()
        for job in dict.fromkeys([*(each.job for each in self.deployments), *unfinished]):
            settings = settings_of(job.deployment)
            self.needs(job, [name for name in required if getattr(settings, name) is None])
        self._check_codes_differ()
        for each in self.deployments:
            self._check_recorder(each)
        if not (self.deployments or unfinished):
            self.faults.append("There is nothing to submit: no deployment has effort at those sites in that period.")

    def needs(self, job: Job, fields: Sequence[str], reason: str = "") -> None:
        if fields:
            self._unset += fields
            self.complain(job, f"set {', '.join(map(_named, fields))}{reason and f', since {reason}'}")

    def complain(self, job: Job, complaint: str) -> None:
        self._complaints[complaint].append(job)

    def values_by_class(self, option: str, pairs: list[str]) -> dict[str, str]:
        """Return an option's values for the classes asked about, and note any class that no model has."""
        known = {name for job in self.scope.jobs.values() for name in job.thresholds}
        if unknown := [name for name in by_class(pairs) if name not in known]:
            self.faults.append(
                f"{option_name(option)}: there is no class {', '.join(unknown)}. "
                f"The classes are {', '.join(sorted(known)) or 'none yet'}."
            )
        return {name: value for name, value in by_class(pairs).items() if name in self.scope.classes}

    def chosen_classes(self, option: str, pairs: list[str], example: str) -> dict[str, str]:
        """As `values_by_class`, for the option that says which classes are submitted."""
        values = self.values_by_class(option, pairs)
        if not values or (self._query.classes and len(values) < len(self.scope.classes)):
            lacking = ", ".join(name for name in self.scope.classes if name not in values)
            self.faults.append(
                f"{option_name(option)}: give one for each class to submit ({lacking}), as in {example}."
            )
        jobs, period = [each.job for each in self.deployments], (self._query.start, self._query.end)
        n_sites = len({job.deployment.site_id for job in jobs})
        if deaf := [name for name in values if 0 < n_sites == len(no_effort(self._session, jobs, [name], *period))]:
            self.faults.append(
                f"{option_name(option)}: leave out {', '.join(deaf)}, for which none of these deployments has effort."
            )
        return values

    def refuse_if_incomplete(self, archive: str) -> None:
        lines = [f"{_listed(jobs)}: {complaint}." for complaint, jobs in self._complaints.items()]
        if self._unset:
            lines.append(_WHERE_TO_SET.format(self._unset[0].replace("_", "-")))
        if lines := [*self.faults, *lines]:
            raise InvalidInputError("\n".join([f"The submission to {archive} is not ready.", *lines]))

    def results(self, groups: list[list[str]]) -> Iterator[tuple[Submitted, BinResults]]:
        """Yield every bin of every deployment, by site and time."""
        by_job = {each.job: each for each in self.deployments}
        for _, of_site in groupby(self.deployments, key=lambda each: each.site_name):
            shares = [(each.stay, each.schedule.share) for each in of_site]
            for results in results_at_site(self._session, shares, self._query, groups):
                for group, finding in zip(groups, results.findings, strict=True):
                    self.n_withheld[" and ".join(group)] += bool(finding.effort_s and not finding.result)
                yield by_job[results.job], results

    def _check_finished(self) -> list[Job]:
        """Results that may still change are not for an archive."""
        unfinished = []
        for progress in progress_of(self._session, list(self.scope.jobs.values())):
            job = progress.job
            if job.deployment.problem:
                self.complain(job, f"mend the fault that stopped its scan. {job.deployment.problem.rstrip('.')}")
            elif job.hold and (progress.pending or not job.fetches_codes):
                self.complain(job, f"job {job.id} is {job.hold}; resume it and let it finish")
            elif progress.pending or not job.deployment.is_up_to_date or job.deployment.derive_again:
                self.complain(job, f"let job {job.id} finish")
            else:
                continue
            unfinished.append(job)
        return unfinished

    def _check_codes_differ(self) -> None:
        """Among all deployments, since an archive would take two that were submitted apart for one."""
        holders = defaultdict[str, list[int]](list)
        codes = select(Deployment.id, Deployment.settings["deployment_code"].as_string()).order_by(Deployment.id)
        for deployment_id, code in self._session.execute(codes):
            if code:
                holders[code.casefold()].append(deployment_id)
        for each in self.deployments:
            sharing = holders[(each.settings.deployment_code or "").casefold()]
            if other := next((id_ for id_ in sharing if id_ != each.job.deployment_id), None):
                self.needs(each.job, ["deployment_code"], f"deployment {other} has the same one")

    def _check_recorder(self, each: Submitted) -> None:
        measured, given, serials = each.recorder.schedule, each.given_schedule, each.recorder.serials
        if not measured:
            unset = [name for name in _DUTY_CYCLE if getattr(each.settings, name) is None]
            self.needs(each.job, unset, "the files show no regular duty cycle")
        elif given and not measured.is_like(given):
            shown = f"{measured.duration_s:g} s in every {measured.interval_s:g} s"
            self.complain(
                each.job, f"correct or clear {' and '.join(map(_named, _DUTY_CYCLE))}; the files show {shown}"
            )
        stated = each.settings.recorder_serial
        if stated and len(serials) == 1 and each.serial and each.serial.casefold() not in stated.casefold():
            self.complain(each.job, f"correct or clear {_named('recorder_serial')}; the files state {each.serial}")


def left_out_notes(session: Session, query: SubmissionQuery, option: str) -> list[str]:
    """Name the classes that `option` gives no value, and that are therefore not submitted."""
    left_out = [name for name in resolve(session, query).classes if name not in by_class(getattr(query, option))]
    return (
        [f"No {option.replace('_', ' ')} was given, so none is reported, for {', '.join(left_out)}."]
        if left_out
        else []
    )


def option_name(name: str) -> str:
    return f"{name.replace('_', ' ').capitalize()} (--{name.replace('_', '-')})"


def instant(time_us: int) -> str:
    return f"{from_us(time_us):%Y-%m-%dT%H:%M:%SZ}"


def number(value: float) -> float:
    """Return it to the thousandth, and so that a whole one is written with no point."""
    return int(rounded) if (rounded := round(value, 3)) % 1 == 0 else rounded


def _settings(job: Job) -> DeploymentSettings:
    """The description applies at once, with no scan."""
    return settings_behind(job).model_copy(update=settings_of(job.deployment).model_dump(include=DESCRIPTIVE))


def _named(field: str) -> str:
    """A field by its title on the page, and by its name too where that cannot be told from the title."""
    title = (DeploymentSettings.model_fields[field].title or field).partition(" (")[0].lower()
    return title if title == field.replace("_", " ") else f"{title} ({field})"


def _listed(jobs: list[Job]) -> str:
    names = ", ".join(f"deployment {job.deployment_id} ({job.deployment.site.name})" for job in jobs)
    return names[0].upper() + names[1:]
