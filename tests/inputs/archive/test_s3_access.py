"""Who may read a bucket, and who is blamed for a refusal."""

import os

import pytest

from seasift.core.errors import FileChangedError, UnavailableError
from seasift.inputs.archive import s3_client
from seasift.inputs.archive.opening import open_source
from seasift.inputs.archive.sources import OutOfReachError
from seasift.inputs.archive.survey import survey
from tests.support.stand_in import ROLE_KEY

DENIED = (403, "AccessDenied")


def read(source="s3://bucket"):
    """Lists, reads a header and downloads, as a scan and a worker do."""
    opened = open_source(source, None)
    (entry,) = opened.list()
    with opened.open(entry) as stream:
        assert stream.read(4) == b"RIFF"
    return download(opened, entry)


def download(source, entry):
    with source.fetch(entry, None, lambda: None) as arriving:
        return os.pread(arriving.descriptor(entry.size_bytes), entry.size_bytes, 0)


def only(signer, refusal=DENIED):
    return lambda request: request.signer != signer and refusal


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (DENIED, "s3:GetObject.*kms:Decrypt"),
        ((400, "KMS.DisabledException"), "KMS key.*kms:Decrypt"),
        ((400, "InvalidRequest"), "SSE-C"),
        ((403, "InvalidObjectState"), "archive storage"),
    ],
)
def test_one_refused_object_is_out_of_reach_for_a_header_and_a_download(stand_in, keys, refusal, advice):
    stand_in.refuse = lambda request: request.key and refusal
    source = open_source("s3://bucket", None)
    (entry,) = source.list()
    with pytest.raises(OutOfReachError, match=advice) as caught:
        download(source, entry)
    assert "hunter2" not in str(caught.value)
    with pytest.raises(OutOfReachError, match=advice), source.open(entry) as stream:
        stream.read(4)

    (refused,) = survey(source)
    stand_in.refuse = lambda request: None
    (allowed,) = survey(source, lambda key, version: version == refused.version)
    assert refused.problem and allowed.header.duration_s == 20


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        ((400, "ExpiredToken"), "expired"),
        ((403, "InvalidAccessKeyId"), "does not accept the credentials"),
        ((403, "RequestTimeTooSkewed"), "clock"),
        ((503, "SlowDown"), "overloaded"),
        ((400, "KMS.ThrottlingException"), "overloaded"),
        ((400, "RequestTimeout"), "overloaded"),
        ((404, "NoSuchBucket"), "does not exist"),
    ],
)
def test_some_refusals_are_no_objects_fault_even_where_anyone_may_list(stand_in, keys, impatient, refusal, reason):
    stand_in.refuse = lambda request: request.key and (refusal if request.signer else DENIED)
    with pytest.raises(UnavailableError, match=reason) as caught:
        read()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("unsigned", [DENIED, (404, "NoSuchBucket"), (404, "NoSuchKey")])
def test_credentials_revoked_after_the_listing_blame_no_file(stand_in, keys, unsigned):
    source = open_source("s3://bucket", None)
    (entry,) = source.list()
    stand_in.refuse = lambda request: DENIED if request.signer else unsigned
    for action in (lambda: download(source, entry), lambda: source.look_up(entry.key)):
        with pytest.raises(UnavailableError, match="denies access"):
            action()


def test_access_that_comes_back_while_a_refusal_is_looked_into_fails_no_file(stand_in, keys):
    source = open_source("s3://bucket", None)
    (entry,) = source.list()
    stand_in.requests.clear()
    stand_in.refuse = lambda request: all(each.key for each in stand_in.requests) and DENIED
    assert download(source, entry) == stand_in.objects["a.wav"]


def test_a_public_bucket_needs_no_credentials_and_no_metadata_service(stand_in, metadata):
    assert read() == stand_in.objects["a.wav"]
    assert metadata.n_requests == 0


@pytest.mark.parametrize("refusal", [DENIED, (403, "InvalidAccessKeyId"), (400, "ExpiredToken")])
def test_a_public_bucket_is_read_though_it_refuses_the_users_credentials(stand_in, keys, refusal):
    stand_in.refuse = only(None, refusal)
    assert read() == stand_in.objects["a.wav"]
    assert not any(request.signer for request in stand_in.requests if request.key)

    stand_in.refuse = only("of-the-user")
    assert read("s3://their-own-bucket") == stand_in.objects["a.wav"]


def test_a_public_object_that_has_gone_is_not_taken_for_a_refusal(stand_in, keys):
    source = open_source("s3://bucket", None)
    (entry,) = source.list()
    stand_in.refuse = only(None, (403, "InvalidAccessKeyId"))
    stand_in.objects.clear()
    with pytest.raises(FileChangedError):
        download(source, entry)


def test_credentials_that_cannot_be_fetched_stop_only_private_buckets(stand_in, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("[default]\ncredential_process = false\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    assert read()
    stand_in.refuse = lambda request: request.key and DENIED
    with pytest.raises(UnavailableError, match="No usable S3 credentials"):
        read()


def test_an_instance_role_is_used_once_the_metadata_service_answers_and_through_its_outage(stand_in, metadata):
    stand_in.refuse, metadata.is_up = only(ROLE_KEY), False
    with pytest.raises(UnavailableError, match=r"no credentials.*AWS_ACCESS_KEY_ID"):
        read()
    metadata.is_up = True
    assert read()

    stand_in.refuse, metadata.is_up = lambda request: DENIED, False
    with pytest.raises(UnavailableError, match="denies access"):
        read()
    stand_in.refuse = only(ROLE_KEY)
    assert read()


def test_a_role_reads_private_objects_that_anyone_may_list(stand_in, metadata):
    stand_in.refuse = lambda request: request.key and request.signer != ROLE_KEY and DENIED
    assert read()


def test_many_private_objects_of_a_public_bucket_do_not_each_wait_for_a_role(stand_in, metadata, monkeypatch):
    monkeypatch.setattr(s3_client, "RENEW_AFTER_S", 3600)
    stand_in.objects = {f"{number}.wav": b"RIFF" for number in range(20)}
    stand_in.refuse, metadata.is_up = lambda request: request.key and DENIED, False
    assert ["no credentials" in found.problem for found in survey(open_source("s3://bucket", None))] == [True] * 20
    assert 0 < metadata.n_requests <= 2


@pytest.mark.parametrize("anyone_may_list", [False, True])
def test_credentials_that_are_written_later_are_found(stand_in, monkeypatch, tmp_path, anyone_may_list):
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setattr(s3_client, "RENEW_AFTER_S", 0 if anyone_may_list else 3600)
    for key in ("first", "renewed"):
        stand_in.refuse = lambda request, key=key: (request.key or not anyone_may_list) and only(key)(request)
        with pytest.raises(OutOfReachError if anyone_may_list else UnavailableError):
            read()
        (tmp_path / "credentials").write_text(f"[default]\naws_access_key_id = {key}\naws_secret_access_key = s\n")
        assert read()


def test_the_requester_pays_only_when_the_setting_says_so(stand_in, keys, monkeypatch):
    stand_in.refuse = lambda request: request.headers.get("x-amz-request-payer") != "requester" and DENIED
    with pytest.raises(UnavailableError, match="SEASIFT_REQUESTER_PAYS"):
        read()
    monkeypatch.setenv("SEASIFT_REQUESTER_PAYS", "true")
    assert read() == stand_in.objects["a.wav"]


def test_google_gets_its_own_keys_and_nothing_of_amazons(stand_in, keys, metadata, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", metadata.url)  # where a stray request would be counted
    monkeypatch.setenv("AWS_SESSION_TOKEN", "token")
    monkeypatch.setenv("AWS_PROFILE", "no-such-profile")
    monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
    monkeypatch.setenv("AWS_USE_FIPS_ENDPOINT", "true")
    monkeypatch.setenv("SEASIFT_REQUESTER_PAYS", "true")
    assert read("gs://bucket")
    stand_in.refuse = only("of-google")
    with pytest.raises(UnavailableError, match=r"gs://bucket/.*GS_ACCESS_KEY_ID"):
        read("gs://bucket")
    monkeypatch.setenv("GS_ACCESS_KEY_ID", "of-google")
    with pytest.raises(UnavailableError, match="GS_SECRET_ACCESS_KEY"):
        read("gs://bucket")
    monkeypatch.setenv("GS_SECRET_ACCESS_KEY", "secret")
    assert read("gs://bucket")
    assert {request.signer for request in stand_in.requests} == {None, "of-google"}
    assert not any({"x-amz-security-token", "x-amz-request-payer"} & each.headers.keys() for each in stand_in.requests)
    assert metadata.n_requests == 0


def test_an_empty_setting_counts_as_not_set_and_a_wrong_one_is_named(stand_in, keys, monkeypatch):
    for name in ("AWS_PROFILE", "AWS_CA_BUNDLE", "AWS_DEFAULT_REGION", "AWS_METADATA_SERVICE_TIMEOUT"):
        monkeypatch.setenv(name, "")
    assert read()
    monkeypatch.setenv("AWS_PROFILE", "no-such-profile")
    with pytest.raises(UnavailableError, match=r"settings.*ProfileNotFound"):
        read()


def test_a_whole_objects_checksum_with_a_range_is_no_fault(stand_in, keys):
    stand_in.sends_whole_checksum = True
    assert read() == stand_in.objects["a.wav"]


def test_another_fault_of_boto3s_is_not_put_down_to_credentials(stand_in, keys, monkeypatch):
    stand_in.sends_whole_checksum = True
    checking = s3_client.Config(response_checksum_validation="when_supported")
    monkeypatch.setattr(s3_client, "CONFIG", s3_client.CONFIG.merge(checking))
    with pytest.raises(UnavailableError, match="FlexibleChecksumError") as caught:
        read()
    assert "credentials" not in str(caught.value)
