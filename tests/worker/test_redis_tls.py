"""Celery and the tick's client must agree on whom to trust."""

import pytest
from kombu.exceptions import OperationalError
from redis import RedisError

from seasift.core.errors import InvalidInputError
from seasift_worker.broker import QUEUE, TASK, Broker
from tests.support.servers import Certificate, tls_redis

VERIFYING = ["", *(f"ssl_cert_reqs={each}" for each in ("CERT_REQUIRED", "required", "REQUIRED", "CERT_OPTIONAL", "2"))]


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    certificate = Certificate(tmp_path_factory.mktemp("our certificate"))
    with tls_redis(certificate) as url:
        yield url, certificate.path


@pytest.fixture(scope="module")
def misnamed(tmp_path_factory):
    certificate = Certificate(tmp_path_factory.mktemp("misnamed"), "DNS:other.invalid")
    with tls_redis(certificate) as url:
        yield url, certificate.path


def send_with_celery(url):
    with Broker.parse(url).celery() as app, app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        app.send_task(TASK, retry=False, connection=connection)


def count_with_client(url):
    with Broker.parse(url).client() as client:
        return client.llen(QUEUE)


def assert_both_connect(url):
    before = count_with_client(url)
    send_with_celery(url)
    assert count_with_client(url) == before + 1


def assert_both_refuse(url, reason):
    for attempt in (send_with_celery, count_with_client):
        with pytest.raises((OperationalError, RedisError), match=reason):
            attempt(url)


@pytest.mark.parametrize("option", VERIFYING)
def test_only_a_trusted_certificate_with_the_right_name_is_accepted(ours, misnamed, option):
    assert_both_connect(f"{ours[0]}?{option}&ssl_ca_certs={ours[1]}")
    assert_both_refuse(f"{ours[0]}?{option}", "self.signed")
    assert_both_refuse(f"{ours[0]}?{option}&ssl_ca_certs={misnamed[1]}", "certificate verify failed")
    assert_both_refuse(f"{misnamed[0]}?{option}&ssl_ca_certs={misnamed[1]}", "mismatch")


def test_the_systems_authorities_are_trusted(ours, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(ours[1]))
    assert_both_connect(ours[0])


@pytest.mark.parametrize("spelling", ["CERT_NONE", "none"])
def test_verifying_can_be_switched_off(misnamed, spelling):
    assert_both_connect(f"{misnamed[0]}?ssl_cert_reqs={spelling}")


def test_the_name_alone_can_go_unchecked(misnamed):
    assert_both_connect(f"{misnamed[0]}?ssl_check_hostname=false&ssl_ca_certs={misnamed[1]}")
    assert_both_refuse(f"{misnamed[0]}?ssl_check_hostname=false", "self.signed")


def test_a_client_certificate_is_shown(tmp_path):
    both = Certificate(tmp_path)
    with tls_redis(both, clients="yes") as url:
        assert_both_connect(f"{url}?ssl_ca_certs={both.path}&ssl_certfile={both.path}&ssl_keyfile={both.key}")


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("amqp://:hunter2@localhost", "must look like"),
        ("redis://:hunter2@localhost:port/0", "must look like"),
        ("redis://:hunter2@localhost/seasift", "must look like"),
        ("redis://:hunter2@localhost/0?socket_timeout=5", "unknown option, socket_timeout"),
        ("redis://:hunter2@localhost?ssl_cert_reqs=required", "must begin with rediss"),
        ("rediss://:hunter2@localhost?ssl_cert_reqs=requird", "must be required, optional or none"),
        ("rediss://:hunter2@localhost?ssl_check_hostname=perhaps", "must be true or false"),
        ("rediss://:hunter2@localhost?ssl_ca_cert=ca.pem", "unknown option, ssl_ca_cert"),
        ("rediss://:hunter2@localhost?ssl_ca_certs=absent.pem", "absent.pem .* cannot be loaded"),
        (f"rediss://:hunter2@localhost?ssl_certfile={__file__}", "must be readable PEM"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, reason):
    with pytest.raises(InvalidInputError, match=reason) as caught:
        Broker.parse(url)
    assert "hunter2" not in str(caught.value)
