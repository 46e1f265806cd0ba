"""A Darwin Core archive for OBIS. A deployment is a parent event, and each of its bins with a result is a child."""

import re
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Generator, Iterator
from typing import IO, NamedTuple

from seasift.core.spans import from_us
from seasift.exports.submissions.darwin_core_xml import EVENTS, LICENCES, MEASUREMENTS, OCCURRENCES, eml_xml, meta_xml
from seasift.exports.submissions.gathering import Submission, Submitted, instant, number, option_name
from seasift.exports.submissions.tables import Row, csv_bytes
from seasift.exports.zip_file import Member, zipped
from seasift.queries.submissions.results import BinResults, Finding, Result
from seasift.schemas.cards import VESSEL
from seasift.schemas.submissions import DarwinCoreQuery
from seasift.store.registry import Roots
from seasift.store.snapshot import Snapshot

_REQUIRED = (
    *("deployment_code", "latitude", "longitude", "project", "organisation", "organisation_code"),
    *("contact", "contact_email", "licence"),
)
# Published identifiers rest on this and on `identifier`. Neither may ever change.
_NAMESPACE = uuid.UUID("6f0b1c1e-52a7-4c0b-9d3e-8a41f7c2b5d9")
_LSID = "urn:lsid:marinespecies.org:taxname:"
_UNIT_IDS = {
    "m": "http://vocab.nerc.ac.uk/collection/P06/current/ULAA/",
    "s": "http://vocab.nerc.ac.uk/collection/P06/current/UTBB/",
}


class Taxon(NamedTuple):
    name: str
    lsid: str | None
    classes: list[str]


def export_darwin_core(database: Snapshot, query: DarwinCoreQuery, _: Roots) -> Iterator[bytes]:
    session = database()  # one for the checks and the rows, which share its jobs
    submission = Submission(session, query, _REQUIRED)
    taxa = _taxa(submission, query)
    if len(licences := sorted({each.settings.licence for each in submission.deployments if each.settings.licence})) > 1:
        submission.faults.append(
            f"An archive has one licence, and these deployments have {' and '.join(licences)}. "
            "Give them the same one, or export them apart."
        )
    submission.refuse_if_incomplete("OBIS")

    def members() -> Generator[Member]:
        owners = {f"{each.settings.organisation_code}\n{each.settings.project}" for each in submission.deployments}
        yield "meta.xml", [meta_xml()]
        # One pass gives all three tables, so two of them wait on disk.
        with session, tempfile.TemporaryFile() as occurrences, tempfile.TemporaryFile() as measurements:
            yield EVENTS.file, _write_tables(submission, query, taxa, occurrences, measurements)
            for table, file in ((OCCURRENCES, occurrences), (MEASUREMENTS, measurements)):
                file.seek(0)
                yield table.file, file
            names = {taxon.name: taxon.classes for taxon in taxa}
            yield "eml.xml", [eml_xml(submission, query, names, identifier("dataset", *sorted(owners)))]

    return zipped(members())


def identifier(*parts: str | None) -> str:
    """Return a UUID that rests on these words alone, so that any database gives the same one."""
    return uuid.uuid5(_NAMESPACE, "\n".join(map(str, parts)).casefold()).urn


def _taxa(submission: Submission, query: DarwinCoreQuery) -> list[Taxon]:
    """Classes with the same taxon are one occurrence."""
    names = submission.chosen_classes("taxon", query.taxon, "tonal=Delphinidae")
    ids = submission.values_by_class("taxon_id", query.taxon_id)
    faults, classes = submission.faults, defaultdict(list)
    for name, taxon in names.items():
        classes[taxon.casefold()].append(name)
        if name == VESSEL:
            faults.append(
                f"{option_name('taxon')}: a vessel is none. Leave it out, and it is written as a measurement."
            )
        elif not re.fullmatch(r"[A-Z][a-z]+( [^?]+)?", taxon) or re.search(r" (sp|spp|cf|aff)\b", taxon):
            faults.append(
                f"{option_name('taxon')}: {taxon!r} is not a scientific name. Give the lowest rank that you are sure "
                "of, with its capital, such as Delphinidae."
            )
    for name, given in ids.items():
        if not re.fullmatch(r"[1-9]\d*", given.removeprefix(_LSID), re.ASCII):
            faults.append(f"{option_name('taxon_id')}: {given!r} is not a number from WoRMS.")
        elif names and name not in names:
            faults.append(f"{option_name('taxon')}: {name} has a taxon id but no name.")
    taxa = []
    for alike in classes.values():
        lsids = {_LSID + ids[name].removeprefix(_LSID) for name in alike if name in ids}
        if len(lsids) > 1:
            faults.append(f"{option_name('taxon_id')}: {names[alike[0]]} is given different numbers.")
        taxa.append(Taxon(names[alike[0]], min(lsids, default=None), alike))
    return taxa


def _write_tables(
    submission: Submission, query: DarwinCoreQuery, taxa: list[Taxon], occurrences: IO[bytes], measurements: IO[bytes]
) -> Iterator[bytes]:
    """Yield the events, and write the other two tables to their files meanwhile."""
    parents = {each.job: _parent_event(each) for each in submission.deployments}
    software = {each.job: each.software for each in submission.deployments}
    facts = (row for each in submission.deployments for row in _deployment_facts(each, parents[each.job]))
    yield csv_bytes(EVENTS.terms, parents.values(), with_header=True)
    occurrences.write(csv_bytes(OCCURRENCES.terms, [], with_header=True))
    measurements.write(csv_bytes(MEASUREMENTS.terms, facts, with_header=True))
    vessels = [[VESSEL]] if VESSEL in submission.scope.classes else []
    for each, results in submission.results([taxon.classes for taxon in taxa] + vessels):
        found = [(taxon, one) for taxon, one in zip(taxa, results.findings, strict=False) if one.result]
        if not found:
            continue
        event = _child_event(parents[each.job], results, query, max(finding.effort_s for _, finding in found))
        rows = [_occurrence(event, taxon, finding, software[each.job]) for taxon, finding in found]
        measured = [fact for row, (_, one) in zip(rows, found, strict=True) for fact in _measurements(row, one)]
        if vessels and (vessel := results.findings[-1]).result:
            verdict = "not detected" if vessel.result == Result.ABSENT else "detected"
            measured += [_fact(event, "Vessel sound", verdict, None), *_measurements(event, vessel)]
        occurrences.write(csv_bytes(OCCURRENCES.terms, rows))
        measurements.write(csv_bytes(MEASUREMENTS.terms, measured))
        yield csv_bytes(EVENTS.terms, [event])


def _parent_event(each: Submitted) -> Row:
    settings = each.settings
    assert settings.licence
    depth_m = None if settings.recorder_depth_m is None else number(settings.recorder_depth_m)
    return {
        "eventID": identifier(settings.organisation_code, settings.deployment_code),
        "eventType": "deployment",
        "eventDate": "/".join(map(instant, each.stay.whole_us)),
        "decimalLatitude": settings.latitude,
        "decimalLongitude": settings.longitude,
        "geodeticDatum": "EPSG:4326",
        "minimumDepthInMeters": depth_m,
        "maximumDepthInMeters": depth_m,
        "locality": each.site_name,
        "fieldNumber": settings.deployment_code,
        "samplingProtocol": "passive acoustic monitoring",
        "institutionCode": settings.organisation_code,
        "rightsHolder": settings.organisation,
        "license": LICENCES[settings.licence].url,
        "type": "Event",
    }


def _child_event(parent: Row, results: BinResults, query: DarwinCoreQuery, effort_s: float) -> Row:
    first, last = from_us(results.period_us[0]), from_us(results.period_us[1] - 1)
    is_one_month = (first.year, first.month) == (last.year, last.month)
    return parent | {
        # By the whole bin, so that a corrected clock or in-water period keeps it.
        "eventID": identifier(str(parent["eventID"]), query.bin.value, instant(results.bin_start_us)),
        "parentEventID": parent["eventID"],
        "eventType": f"recording {query.bin.noun}",
        "eventDate": "/".join(map(instant, results.period_us)),
        "year": first.year if first.year == last.year else None,
        "month": first.month if is_one_month else None,
        "sampleSizeValue": number(effort_s),
        "sampleSizeUnit": "second",
    }


def _occurrence(event: Row, taxon: Taxon, finding: Finding, software: str) -> Row:
    is_confirmed = finding.result == Result.CONFIRMED
    return {
        "eventID": event["eventID"],
        "occurrenceID": identifier(str(event["eventID"]), taxon.name),
        "basisOfRecord": "MachineObservation",
        "occurrenceStatus": "absent" if finding.result == Result.ABSENT else "present",
        "scientificName": taxon.name,
        "scientificNameID": taxon.lsid,
        "identificationVerificationStatus": "ValidatedByHuman" if is_confirmed else "PredictedByMachine",
        "identificationReferences": software,
    }


def _measurements(about: Row, finding: Finding) -> Iterator[Row]:
    """A confirmed finding gives only what a reviewer heard, so that no prediction passes for validated."""
    for row in finding.rows:
        yield _fact(about, f"Time analysed for {row.class_name} sounds", row.effort_s, "s")
        if finding.result == Result.CONFIRMED:
            yield _fact(about, f"Time with {row.class_name} sounds confirmed by a reviewer", row.confirmed_s, "s")
        elif finding.result == Result.PREDICTED:
            yield _fact(about, f"Time with {row.class_name} sounds detected automatically", row.detected_s, "s")


def _deployment_facts(each: Submitted, event: Row) -> Iterator[Row]:
    """Those that are known, and are the same in all its files."""
    settings, recorder = each.settings, each.recorder
    facts: list[tuple[str, list[float | str | None], str | None]] = [
        ("Water depth", [settings.water_depth_m], "m"),
        ("Hydrophone depth", [settings.recorder_depth_m], "m"),
        ("Platform", [settings.platform], None),
        ("Recorder type", [settings.recorder_type], None),
        ("Recorder serial number", [each.serial], None),
        ("Sample rate", [*recorder.rates_hz], "Hz"),
        ("Bit depth", [*recorder.bit_depths], "bit"),
        ("Recording duration in each duty cycle", [each.schedule.duration_s], "s"),
        ("Interval between the starts of duty cycles", [each.schedule.interval_s], "s"),
    ]
    for name, (value, *others), unit in facts:
        if value is not None and not others:
            yield _fact(event, name, value, unit)


def _fact(about: Row, name: str, value: float | str | None, unit: str | None) -> Row:
    return {
        "eventID": about["eventID"],
        "occurrenceID": about.get("occurrenceID"),
        "measurementType": name,
        "measurementValue": number(value) if isinstance(value, float) else value,
        "measurementUnit": unit,
        "measurementUnitID": _UNIT_IDS.get(unit or ""),
    }
