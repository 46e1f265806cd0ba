"""Each test asks a database and a service, which must give the same."""

import inspect
import subprocess
import sys
from datetime import UTC, date, datetime
from typing import get_args
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest

import seasift
from seasift.client.answers import Answers, BinName
from seasift.core.bins import Bin
from seasift.core.errors import InvalidInputError, NotFoundError
from seasift.queries.answers import ANSWERS
from seasift.schemas.deployments import JobRequest
from seasift.schemas.paging import MAX_PAGE_ITEMS, PageQuery
from seasift.schemas.search import SearchFilters
from tests.support.planted import plant, recording
from tests.support.reviewing import answer, frame


@pytest.fixture
def site(bench):
    recordings = {
        "2024-01-01 10:00": recording(60, tonal=[(3, 30)], deaf=["vessel"]),
        "2024-01-01 12:00": None,
        "2024-01-02 13:00": recording(60, tonal=[(0, 6)], clicks=[(3, 9)]),
    }
    plant(bench, recordings, site="São João", latitude=58, longitude=-6)
    answer(bench, frame(6), "yes")


def arguments_of(method):
    parameters = inspect.signature(method).parameters
    return {name.removesuffix("_"): each.default for name, each in parameters.items() if name != "self"}


def test_the_methods_have_the_parameters_and_defaults_of_the_queries():
    assert {name for name in vars(Answers) if not name.startswith("_")} == set(ANSWERS)
    for name, each in ANSWERS.items():
        arguments = arguments_of(getattr(Answers, name))
        fields = {
            field.alias or key for key, field in each.query.model_fields.items() if key not in PageQuery.model_fields
        }
        assert set(arguments) == fields, name
        defaults = {key: value for key, value in arguments.items() if value is not None}
        assert each.query.model_validate(defaults).model_dump() == each.query().model_dump(), name
    assert set(get_args(BinName)) == set(Bin)
    searching = arguments_of(seasift.Client.search)
    for key, field in SearchFilters.model_fields.items():
        assert searching[field.alias or key] == (field.default or None)
    assert set(arguments_of(seasift.Client.submit)) - set(JobRequest.model_fields) == {"wait", "workers", "settings"}


def test_every_answer_has_the_apis_rows_and_notes(bench, site, both, capsys):
    for name in ANSWERS:
        here, there = (getattr(client, name)() for client in both)
        assert here.equals(there) and seasift.about(here) == seasift.about(there), name
        assert len(here) == len(bench.items(f"/{name}")) > 0
        assert set(bench.get(f"/{name}")["notes"]) <= set(seasift.notes(here))
        shown = capsys.readouterr().err
        assert seasift.notes(here) and all(shown.count(f"Note: {note}\n") == 2 for note in seasift.notes(here))


def test_a_notebooks_own_values_are_taken_and_columns_have_their_types(site, both):
    for client in both:
        found = client.detections(site=np.array(["São João"]), class_=("tonal", "clicks"), start=date(2024, 1, 2))
        assert sorted(found["class"].to_pylist()) == ["clicks", "tonal"]
        assert [found[name].type for name in ("start", "score", "recording")] == [
            pa.timestamp("us", "UTC"),
            pa.float64(),
            pa.int64(),
        ]
        noon = datetime(2024, 1, 1, 12, tzinfo=ZoneInfo("Europe/Oslo"))
        first = client.detections(end=noon, deployment=found["deployment"][0], min_score=np.float32(0.5))
        assert first["start"].to_pylist() == [datetime(2024, 1, 1, 10, 0, 3, tzinfo=UTC)]
        assert client.presence(class_="vessel", bin="day")["detected_s"].to_pylist() == [None, 0]
        nothing = client.detections(class_="vessel")
        assert (len(nothing), nothing.schema.types) == (0, found.schema.types)


def test_an_answer_of_many_pages_comes_whole(bench, both):
    plant(bench, {f"2024-01-01 {hour:02}:00": recording(3600) for hour in range(9)})
    for client in both:
        assert len(client.frames()["start"].unique()) == 9 * 1200 > MAX_PAGE_ITEMS


def test_faults_are_the_same_errors(site, both):
    for ask, kind, words in [
        (lambda client: client.detections(site="Nowhere"), InvalidInputError, "Unknown site"),
        (lambda client: client.detections(class_="whale"), InvalidInputError, "whale"),
        (lambda client: client.detections(site=[]), InvalidInputError, "site is empty"),
        (lambda client: client.detections(class_=""), InvalidInputError, "class_ is empty"),
        (lambda client: client.detections(start=datetime(2024, 1, 1)), InvalidInputError, "start: has no time zone"),
        (lambda client: client.presence(bin="fortnight"), InvalidInputError, "bin: "),
        (lambda client: client.presence(bin=["day", "hour"]), InvalidInputError, "bin takes one value"),
        (lambda client: client.job(7), NotFoundError, "7"),
        (lambda client: client.job("1/cancel"), InvalidInputError, "not the id"),
        (lambda client: client.submit("/x", site="A", timezon="UTC"), InvalidInputError, "Unknown 'timezon'"),
        (lambda client: client.audio(client.detections()), InvalidInputError, "This table has 3"),
        (lambda client: client.audio(client.rates().slice(0, 1)), InvalidInputError, "with its recording"),
        (lambda client: client.search(np.zeros(9)), InvalidInputError, "with its sample rate"),
        (lambda client: client.search("nothing.wav"), InvalidInputError, "neither a file here nor"),
    ]:
        raised = []
        for client in both:
            with pytest.raises(kind, match=words) as caught:
                ask(client)
            raised.append((caught.type, str(caught.value)))
        assert raised[0] == raised[1]
    for client in both:
        client.close()
        with pytest.raises(InvalidInputError, match="closed"):
            client.rates()


def test_a_mistyped_workspace_is_not_made_and_does_not_answer_as_empty(tmp_path):
    with seasift.connect(workspace=tmp_path / "typo") as client, pytest.raises(InvalidInputError, match="no workspace"):
        client.detections()
    assert not list(tmp_path.iterdir())


def test_importing_seasift_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import seasift; print(*set(sys.modules) - before)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names} == {"seasift"}
