import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from seasift.schemas.deployments import DeploymentChange, JobRequest
from seasift.schemas.detections import DetectionView
from seasift.schemas.jobs import JobView
from seasift.schemas.recordings import RecordingView
from seasift.schemas.views import adapter_for, dump
from tests.support.scenes import scene


@pytest.mark.parametrize("model", [JobRequest, DeploymentChange, JobView, DetectionView, RecordingView])
def test_the_document_has_examples_that_are_valid(bench, model):
    (example,) = bench.get("/openapi.json")["components"]["schemas"][model.__name__]["examples"]
    assert dump(adapter_for(model).validate_python(example)).keys() >= example.keys()


def test_every_operation_has_a_sentence_as_its_summary(bench):
    paths = bench.get("/openapi.json")["paths"]
    assert [path for path, ways in paths.items() for each in ways.values() if not each["summary"].endswith(".")] == []
    assert paths["/jobs"]["post"]["summary"] == "Register a deployment and analyse it."
    assert "Get Jobs" not in bench.http.get("/docs").text


def statuses_from_trying(bench, operation, mode):
    job, statuses = bench.run(), set()
    is_costly = operation.path.startswith("/exports") or operation.label == "POST /search"  # which starts a process

    @settings(
        max_examples=5 if is_costly else 18,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def check(case):
        # Random ids and sources would be turned away at the door, and test nothing behind it.
        if isinstance(case.body, dict) and isinstance(case.body.get("source"), str):
            case.body["source"] = str(bench.folder)
        if isinstance((case.path_parameters or {}).get("id"), int) and case.path_parameters["id"] % 2:
            case.path_parameters["id"] = job["id" if "jobs" in case.path else "deployment"]
        response = case.call(base_url="http://localhost:8000")
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])
        statuses.add(response.status_code)

    check()
    return statuses


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_no_generated_request_gets_a_server_error(bench, caplog):
    scene(bench.folder / "a_20240101_000000.wav", 9, ("tonal", 3, 3))
    schema = schemathesis.openapi.from_dict(bench.get("/openapi.json"))
    schema.app = bench.http.app
    statuses = set()
    for operation in (each.ok() for each in schema.get_all_operations()):
        statuses |= statuses_from_trying(bench, operation, GenerationMode.POSITIVE)
        if operation.path_parameters or operation.query or operation.path.startswith("/jobs"):
            statuses |= statuses_from_trying(bench, operation, GenerationMode.NEGATIVE)
    bench.work()
    assert {200, 202, 404, 422} <= statuses
    assert "unexpected fault" not in caplog.text
