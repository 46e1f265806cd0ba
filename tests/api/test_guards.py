"""Closed by default."""

import logging

import pytest

from seasift.core.errors import InvalidInputError
from seasift.core.logs import start_logging
from seasift.core.settings import Settings
from seasift_api.app import MAX_BODY_BYTES
from seasift_api.guards import check_exposure
from tests.support.scenes import scene


def status_of_post(bench, source=None, headers=None, **fields):
    request = {"site": "Tolsta", "source": str(source or bench.folder)} | fields
    return bench.http.post("/jobs", json=request, headers=headers).status_code


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "server.example"])
def test_it_will_not_start_on_the_network_without_a_token(host):
    with pytest.raises(InvalidInputError, match="SEASIFT_TOKEN"):
        check_exposure(host, Settings())
    check_exposure(host, Settings(token="secret"))


def test_a_read_token_alone_would_guard_nothing():
    with pytest.raises(InvalidInputError, match="SEASIFT_READ_TOKEN"):
        check_exposure("127.0.0.1", Settings(read_token="secret"))


def test_only_our_own_host_names_are_answered(bench):
    def status(host):
        return bench.http.get("/health", headers={"Host": host}).status_code

    assert [status(host) for host in ("localhost:1", "127.0.0.1:8000", "[::1]:8000")] == [200] * 3
    assert [status(host) for host in ("other.example", "localhost.example", "a@localhost", "192.0.2.1", "")] == [
        400
    ] * 5
    bench.serve(token="secret", hosts=["Sift.example"])
    assert [status(host) for host in ("sift.example:443", "192.0.2.1:8000", "other.example")] == [200, 200, 400]


def test_another_origin_cannot_write(bench):
    for origin in ("https://other.example", "http://localhost:8001", "null"):
        assert status_of_post(bench, headers={"Origin": origin}) == 403
    assert bench.items("/jobs") == []
    assert status_of_post(bench, headers={"Origin": "http://localhost:8000"}) == 202


def test_tokens(bench):
    bench.serve(token="write-secret", read_token="read-secret")

    def statuses(authorization):
        headers = {"Authorization": authorization}
        return bench.http.get("/metrics", headers=headers).status_code, status_of_post(bench, headers=headers)

    for wrong in ("", "Bearer ", "Bearer write-secre", "write-secret", b"Bearer \xe9"):
        assert statuses(wrong) == (401, 401)
    assert statuses("Bearer read-secret") == (200, 403)
    assert statuses("bearer write-secret") == (200, 202)
    assert bench.http.get("/health").json() == {"status": "ok"}


def test_a_source_cannot_leave_the_roots(bench):
    outside = scene(bench.root / "audio-private" / "a_20240101_000000.wav", 3)
    (bench.folder / "link").symlink_to(outside.parent)
    bench.serve(roots=[str(bench.folder), "s3://compass/tolsta"])
    for source in (
        outside.parent,
        bench.folder / ".." / "audio-private",
        bench.folder / "link",
        "s3://compass/tolsta2",
    ):
        assert status_of_post(bench, source) == 403
        assert bench.http.post("/jobs/preview", json={"site": "A", "source": str(source)}).status_code == 403

    (bench.folder / outside.name).symlink_to(outside)
    assert bench.run()["files"]["done"] == 0
    assert bench.http.patch("/deployments/1", json={"source": str(outside.parent)}).status_code == 403
    bench.serve(roots=[])
    assert status_of_post(bench) == 403


def test_a_request_supplies_no_endpoint_or_credentials(bench):
    bench.serve(roots=["s3://compass"])
    assert status_of_post(bench, "s3://compass/a", endpoint_url="http://127.0.0.1:1") == 422
    for source in ("s3://key:hunter2@compass/a", "http://127.0.0.1:1/compass"):
        response = bench.http.post("/jobs", json={"site": "A", "source": source})
        assert response.status_code == 422
        assert "hunter2" not in response.text


def test_an_oversized_or_deeply_nested_body_is_refused(bench):
    json = {"Content-Type": "application/json"}
    assert bench.http.post("/jobs", content=b" " * (MAX_BODY_BYTES + 1), headers=json).status_code == 413
    assert bench.http.post("/deployments/import", content=iter([b" " * MAX_BODY_BYTES] * 2)).status_code == 413
    assert bench.http.post("/jobs", content=b"[" * 100_000, headers=json).status_code in {400, 422}


def test_a_body_that_is_not_marked_as_json_gets_a_hint(bench):
    response = bench.http.post("/jobs", content="{}", headers={"Content-Type": "application/x-www-form-urlencoded"})
    assert (response.status_code, "Content-Type" in response.json()["detail"]) == (415, True)


def test_secrets_are_blanked_from_logs_and_tracebacks(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.WARNING)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "storage-key")
    monkeypatch.setenv("GS_SECRET_ACCESS_KEY", "google-key")
    broker = "rediss://:redis-secret@127.0.0.1/0?ssl_password=key-secret"
    start_logging(Settings(token="api-token", database_url="postgresql://a:data%40base@127.0.0.1/x", broker_url=broker))
    fault = ValueError("data@base storage-key google-key redis-secret key-secret")
    logging.getLogger("any.library").error("saw %s", "api-token", exc_info=fault)
    logging.captureWarnings(False)
    assert capsys.readouterr().err.split("any.library ")[1] == "saw ***\nValueError: *** *** *** *** ***\n"
