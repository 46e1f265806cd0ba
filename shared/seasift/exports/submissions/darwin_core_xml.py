"""The two descriptions in a Darwin Core archive: of its tables (`meta.xml`), and of the dataset (`eml.xml`)."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seasift.core.spans import from_us
from seasift.core.text import printable
from seasift.exports.submissions.gathering import Submission, Submitted
from seasift.queries.submissions.results import method_in_words
from seasift.queries.validation.status import validation_note
from seasift.schemas.submissions import DarwinCoreQuery
from seasift.store.catalogue import card_of

_DWC, _OBIS, _DC = "http://rs.tdwg.org/dwc/terms/", "http://rs.iobis.org/obis/terms/", "http://purl.org/dc/terms/"
_OTHER_NAMESPACES = {"license": _DC, "rightsHolder": _DC, "type": _DC, "measurementUnitID": _OBIS}
_EML = "eml://ecoinformatics.org/eml-2.1.1"
_ROOT_ATTRIBUTES = {
    "xmlns:eml": _EML,
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:schemaLocation": f"{_EML} http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd",
    "system": "http://gbif.org",
    "scope": "system",
    "xml:lang": "eng",
}


class Table(NamedTuple):
    file: str
    row_type: str
    terms: tuple[str, ...]  # the first joins it to the events


class Licence(NamedTuple):
    title: str
    url: str


EVENTS = Table(
    "event.csv",
    _DWC + "Event",
    (
        *("eventID", "parentEventID", "eventType", "eventDate", "year", "month", "decimalLatitude", "decimalLongitude"),
        *("geodeticDatum", "minimumDepthInMeters", "maximumDepthInMeters", "locality", "fieldNumber"),
        *(
            "samplingProtocol",
            "sampleSizeValue",
            "sampleSizeUnit",
            "institutionCode",
            "rightsHolder",
            "license",
            "type",
        ),
    ),
)
OCCURRENCES = Table(
    "occurrence.csv",
    _DWC + "Occurrence",
    (
        *("eventID", "occurrenceID", "basisOfRecord", "occurrenceStatus", "scientificName", "scientificNameID"),
        *("identificationVerificationStatus", "identificationReferences"),
    ),
)
MEASUREMENTS = Table(
    "extendedmeasurementorfact.csv",
    _OBIS + "ExtendedMeasurementOrFact",
    ("eventID", "occurrenceID", "measurementType", "measurementValue", "measurementUnit", "measurementUnitID"),
)
LICENCES = {
    "CC0": Licence("CC0 1.0", "http://creativecommons.org/publicdomain/zero/1.0/legalcode"),
    "CC-BY": Licence("CC-BY 4.0", "http://creativecommons.org/licenses/by/4.0/legalcode"),
    "CC-BY-NC": Licence("CC-BY-NC 4.0", "http://creativecommons.org/licenses/by-nc/4.0/legalcode"),
}


def meta_xml() -> bytes:
    archive = Element("archive", xmlns="http://rs.tdwg.org/dwc/text/", metadata="eml.xml")
    layout = {"fieldsTerminatedBy": ",", "linesTerminatedBy": r"\n", "fieldsEnclosedBy": '"', "ignoreHeaderLines": "1"}
    for table in (EVENTS, OCCURRENCES, MEASUREMENTS):
        is_core = table is EVENTS
        element = SubElement(archive, "core" if is_core else "extension", layout, encoding="UTF-8")
        element.set("rowType", table.row_type)
        _add(element, "files/location", table.file)
        SubElement(element, "id" if is_core else "coreid", index="0")
        for index, term in enumerate(table.terms):
            if is_core or index:
                SubElement(element, "field", index=str(index), term=_OTHER_NAMESPACES.get(term, _DWC) + term)
    return _document(archive)


def eml_xml(submission: Submission, query: DarwinCoreQuery, taxa: Mapping[str, list[str]], package_id: str) -> bytes:
    """`taxa` has each scientific name's classes. The schema fixes the order of the elements."""
    deployments, today = submission.deployments, datetime.now(UTC).date()
    settings = [each.settings for each in deployments]
    first_day = from_us(min(each.stay.site.start_us for each in deployments)).date()
    last_day = from_us(max(each.stay.site.end_us for each in deployments) - 1).date()
    sites = _listed(each.site_name for each in deployments)
    title = query.title or f"Passive acoustic detections: {_listed(each.project for each in settings)}"
    abstract = query.abstract or (
        f"Acoustic presence and absence of {_listed(taxa)} in each {query.bin.noun}, from underwater recordings at "
        f"{sites} between {first_day} and {last_day}. Detections are automatic, except where marked as validated. "
        "Absence means that any detections fell short of the rule in the methods. Positions are those of recorders."
    )
    root = Element("eml:eml", _ROOT_ATTRIBUTES, packageId=package_id)
    dataset = SubElement(root, "dataset")
    _add(dataset, "title", title)
    _add_people(dataset, "creator", deployments)
    _add_people(dataset, "metadataProvider", deployments)
    _add(dataset, "pubDate", today)
    _add(dataset, "language", "eng")
    _add(dataset, "abstract/para", abstract)
    licence = LICENCES[str(settings[0].licence)]
    rights = _add(dataset, "intellectualRights/para", "These data are published under ")
    _add(SubElement(rights, "ulink", url=licence.url), "citetitle", licence.title)
    coverage = SubElement(dataset, "coverage")
    _add_places(coverage, deployments)
    dates = _add(coverage, "temporalCoverage/rangeOfDates")
    _add(dates, "beginDate/calendarDate", first_day)
    _add(dates, "endDate/calendarDate", last_day)
    taxonomic = SubElement(coverage, "taxonomicCoverage")
    for name in taxa:
        _add(taxonomic, "taxonomicClassification/taxonRankValue", name)
    _add_people(dataset, "contact", deployments)
    methods = SubElement(dataset, "methods")
    for step in _method_steps(submission, query, taxa):
        _add(methods, "methodStep/description/para", step)
    gbif = _add(root, "additionalMetadata/metadata/gbif")
    _add(gbif, "dateStamp", f"{today}T00:00:00Z")
    _add(
        gbif,
        "citation",
        query.citation or f"{_listed(each.organisation for each in settings)} ({today.year}). {title}.",
    )
    return _document(root)


def _method_steps(submission: Submission, query: DarwinCoreQuery, taxa: Mapping[str, list[str]]) -> list[str]:
    deployments, classes = submission.deployments, [name for names in taxa.values() for name in names]
    return [
        *(
            f"{each.settings.deployment_code} was analysed with {each.software}; thresholds "
            f"{each.thresholds_in_words(classes)}."
            for each in deployments
        ),
        *dict.fromkeys(caveat for each in deployments for caveat in card_of(each.job.model).caveats),
        *(
            f"The data's owner attributes the model's {' and '.join(names)} to {taxon}."
            for taxon, names in taxa.items()
        ),
        method_in_words(query),
        *(
            f"{query.bin.noun.capitalize()}s with effort for {group} that the rules leave without a result: {count:,}."
            for group, count in submission.n_withheld.items()
        ),
        validation_note(submission.scope.validations),
        *(f"Funding: {each}" for each in dict.fromkeys(each.settings.funding for each in deployments) if each),
    ]


def _add_people(dataset: Element, role: str, deployments: list[Submitted]) -> None:
    people = ((each.settings.contact, each.settings.organisation, each.settings.contact_email) for each in deployments)
    for name, organisation, email in dict.fromkeys(people):
        party = SubElement(dataset, role)
        _add(party, "individualName/surName", name)  # whole, since no rule tells which part is the surname
        _add(party, "organizationName", organisation)
        _add(party, "electronicMailAddress", email)


def _add_places(coverage: Element, deployments: list[Submitted]) -> None:
    """One box around them all."""
    latitudes = [each.settings.latitude or 0 for each in deployments]
    longitudes = sorted(each.settings.longitude or 0 for each in deployments)
    # It leaves out the widest empty stretch, which need not be the one that holds the date line.
    west = max(range(len(longitudes)), key=lambda index: (longitudes[index] - longitudes[index - 1]) % 360)
    place = SubElement(coverage, "geographicCoverage")
    _add(place, "geographicDescription", _listed(each.site_name for each in deployments))
    box = SubElement(place, "boundingCoordinates")
    sides = {"west": longitudes[west], "east": longitudes[west - 1], "north": max(latitudes), "south": min(latitudes)}
    for side, degrees in sides.items():
        _add(box, f"{side}BoundingCoordinate", f"{degrees:.6f}")


def _add(parent: Element, path: str, text: object = None) -> Element:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = None if text is None else printable(str(text))
    return parent


def _listed(names: Iterable[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))


def _document(root: Element) -> bytes:
    indent(root)
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True))
