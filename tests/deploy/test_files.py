"""What Compose makes of the deployment files."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import tomllib

import pytest
import yaml

from seasift.core.settings import Settings
from tests.deploy.compose import REPO, WORKER_FILE, Checkout, documented, environment_of
from tests.support.stand_in import ROLE_KEY, StandInBucket, StandInMetadata, serving

SECRETS = ["SEASIFT_TOKEN", "POSTGRES_PASSWORD", "REDIS_PASSWORD"]
SET_BY_COMPOSE = {"SEASIFT_DATABASE_URL", "SEASIFT_BROKER_URL", "SEASIFT_SPOOL_DIR"}
OF_THE_API = {
    f"SEASIFT_{name}"
    for name in ("TOKEN", "READ_TOKEN", "ROOTS", "HOSTS", "LINK_MBIT_S", "HEAVY_QUERIES", "QUERY_TIMEOUT_S")
}


def on_the_machine(service):
    """Its environment, with the machine's file in the place of each one that is mounted."""
    mounted = {volume["target"]: volume["source"] for volume in service["volumes"] if volume.get("read_only")}
    return {name: mounted.get(value, value) for name, value in environment_of(service).items()}


def check_bucket(checkout, **env):
    """Run with the worker's environment. Returns the complaint, if there is one."""
    script = "from seasift.inputs.archive.opening import open_source; open_source('s3://bucket', None).check()"
    env = on_the_machine(checkout.services()["worker"]) | env
    env |= {"BOTO_CONFIG": os.devnull, "HOME": str(checkout.folder), "PYTHONPATH": str(REPO / "shared")}
    return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True).stderr


@pytest.mark.parametrize("name", SECRETS)
def test_compose_refuses_a_missing_secret_and_says_what_to_do(checkout, name):
    checkout.make_env()
    checkout.set(**{name: ""})
    result = checkout.config()
    assert result.returncode != 0
    assert name in result.stderr and "deploy/make-env.sh" in result.stderr


def test_the_example_holds_no_secret(checkout):
    (checkout.folder / ".env.example").rename(checkout.folder / ".env")
    assert checkout.config().returncode != 0
    assert {value for name, value in checkout.env().items() if re.search("TOKEN|PASSWORD|KEY", name)} == {""}


def test_make_env_writes_private_random_secrets_once(checkout, tmp_path_factory):
    other = Checkout(tmp_path_factory.mktemp("other"))
    assert checkout.make_env("--s3").returncode == other.make_env("--s3").returncode == 0
    names = [*SECRETS, "SEASIFT_READ_TOKEN", "AWS_SECRET_ACCESS_KEY"]
    secrets = {each.env()[name] for each in (checkout, other) for name in names}
    assert len(secrets) == 2 * len(names)
    assert all(re.fullmatch("[0-9a-f]{48,}", secret) for secret in secrets)
    assert (checkout.folder / ".env").stat().st_mode & 0o077 == 0

    before = checkout.env()
    assert "already" in checkout.make_env().stderr
    assert checkout.env() == before


def test_the_s3_profile_asks_for_nothing_while_it_is_off(checkout):
    checkout.make_env()
    assert set(checkout.services()) == {"postgres", "redis", "migrate", "api", "worker"}


def test_ports_are_on_loopback_until_one_setting_moves_them(checkout):
    def published():
        return {(port["host_ip"], port["target"]) for s in checkout.services().values() for port in s.get("ports", [])}

    checkout.make_env("--s3")
    assert published() == {("127.0.0.1", port) for port in (8000, 5432, 6379, 8333)}
    checkout.set(SEASIFT_ADDRESS="10.0.0.5")
    assert published() == {("10.0.0.5", port) for port in (8000, 5432, 6379, 8333)}


def test_api_and_workers_see_the_recordings_alike_and_cannot_write_them(checkout):
    checkout.make_env()
    checkout.set(RECORDINGS="/mnt/an archive")
    services = checkout.services()
    for name in ("api", "worker"):
        (mount,) = (volume for volume in services[name]["volumes"] if volume["target"] == "/recordings")
        assert (mount["source"], mount["read_only"]) == ("/mnt/an archive", True)


def test_every_setting_of_the_service_reaches_the_containers_that_use_it(checkout):
    names = {f"SEASIFT_{field.upper()}" for field in Settings.model_fields} - {"SEASIFT_WORKSPACE"}
    checkout.make_env()
    checkout.set(**dict.fromkeys(names, "given"))
    api, worker = (environment_of(checkout.services()[name]) for name in ("api", "worker"))
    assert {name for name in api | worker if name.startswith("SEASIFT_")} == names
    assert {name for name in names if api.get(name) != "given"} == SET_BY_COMPOSE
    assert {name for name in names if worker.get(name) != "given"} == SET_BY_COMPOSE | OF_THE_API


def test_every_storage_setting_that_the_docs_name_is_passed_on(checkout):
    pages = [*(REPO / "docs").glob("*.md"), REPO / "README.md", REPO / ".env.example"]
    names = {name for page in pages for name in re.findall(r"\b(?:AWS|GS)_[A-Z0-9_]*[A-Z]\b", page.read_text())}
    checkout.make_env()
    checkout.set(**{name: f"/{name}" for name in names})
    services = checkout.services()
    for service in (services["api"], services["worker"]):
        assert {name: on_the_machine(service).get(name) for name in names} == {name: f"/{name}" for name in names}
    assert "AWS_CA_BUNDLE" in names


def test_the_worker_file_has_the_servers_worker_and_no_token(checkout):
    checkout.make_env()
    assert "SEASIFT_ADDRESS" in checkout.config(*WORKER_FILE).stderr
    checkout.set(SEASIFT_ADDRESS="10.0.0.5")
    services = checkout.services(*WORKER_FILE)
    assert list(services) == ["worker"]
    assert checkout.env()["SEASIFT_TOKEN"] not in json.dumps(services)

    here = json.loads(re.sub("@(postgres|redis):", "@10.0.0.5:", json.dumps(checkout.services()["worker"])))
    differing = {key for key in here | services["worker"] if here.get(key) != services["worker"].get(key)}
    assert differing == {"command", "depends_on", "deploy"}


def test_cloud_init_asks_for_what_the_worker_file_needs(checkout):
    user_data = yaml.safe_load((REPO / "deploy/cloud-init.yml").read_text())
    (file, certificate), (script,) = user_data["write_files"], user_data["runcmd"]
    assert f"-f deploy/worker.yml --env-file {file['path']} " in script
    subprocess.run(["sh", "-n", "-c", script], check=True)

    (checkout.folder / ".env").write_text(file["content"])
    assert checkout.config(*WORKER_FILE).returncode != 0
    checkout.set(**dict.fromkeys(checkout.env(), "filled"))
    assert not on_the_machine(checkout.services(*WORKER_FILE)["worker"])["AWS_CA_BUNDLE"]
    env_file = checkout.folder / ".env"
    env_file.write_text(env_file.read_text().replace("#AWS_CA_BUNDLE", "AWS_CA_BUNDLE"))
    assert on_the_machine(checkout.services(*WORKER_FILE)["worker"])["AWS_CA_BUNDLE"] == certificate["path"]


def test_filling_the_bucket_leaves_no_key_in_the_shell(checkout):
    """Compose would prefer it to a new one in `.env`, and so keep the old key working."""
    checkout.make_env("--s3")
    (fill,) = documented("The bundled S3 server")
    script = f"aws() {{ printenv AWS_ACCESS_KEY_ID; }}\n{fill}printenv AWS_ACCESS_KEY_ID"
    result = subprocess.run(["sh", "-c", script], cwd=checkout.folder, env={}, capture_output=True, text=True)
    assert result.stdout.split() == [checkout.env()["AWS_ACCESS_KEY_ID"]] * fill.count("aws ") != []


def test_a_restore_from_no_file_says_so(checkout):
    script = checkout.folder / "deploy/restore.sh"
    result = subprocess.run([script, "absent.dump"], env={"PATH": os.defpath}, capture_output=True, text=True)
    assert result.returncode == 1
    assert "absent.dump is not a file" in result.stderr


def test_the_manual_gives_every_setting_with_its_default_and_range():
    page = (REPO / "docs/settings.md").read_text()
    rows = {name.lower(): row for name, *row in re.findall(r"^\| `SEASIFT_(\w+)` \|(.*?)\|(.*)\|$", page, re.M)}
    assert rows.keys() == Settings.model_fields.keys()
    for name, field in Settings.model_fields.items():
        default, meaning = rows[name]
        if isinstance(field.default, str | int):
            assert default.strip(" `").lower() == str(field.default).lower()
        for limit in field.metadata:
            if bound := getattr(limit, "ge", None) or getattr(limit, "le", None):
                assert re.search(rf" {bound:,.7g}\b", meaning), name


def test_a_build_is_given_every_package_and_nothing_private():
    lines = [line for line in (REPO / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    admitted = {line[1:] for line in lines if line.startswith("!")}
    build = tomllib.loads((REPO / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert lines[0] == "*"
    assert {name for name in admitted if (REPO / name).is_dir()} == set(build["targets"]["wheel"]["packages"])
    assert [name for name in admitted if not (REPO / name).exists()] == []


@pytest.mark.parametrize("left_empty", [False, True])
def test_without_keys_a_worker_goes_on_to_its_instance_role(checkout, left_empty):
    checkout.make_env()
    if left_empty:
        names = checkout.services()["worker"]["environment"]
        checkout.set(**{name: "" for name in names if name.startswith(("AWS_", "GS_"))})
    with serving(StandInBucket({})) as bucket, serving(StandInMetadata()) as metadata:
        bucket.refuse = lambda request: request.signer != ROLE_KEY and (403, "AccessDenied")
        stand_ins = {"AWS_ENDPOINT_URL": bucket.url, "AWS_EC2_METADATA_SERVICE_ENDPOINT": metadata.url}
        assert check_bucket(checkout, **stand_ins, AWS_METADATA_SERVICE_TIMEOUT="30") == ""


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_worker_trusts_a_private_authority_only_when_given_its_certificate(checkout):
    key, certificate = checkout.folder / "key.pem", checkout.folder / "ca.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=s3 -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    checkout.make_env()
    with serving(StandInBucket({}), tls) as bucket:
        checkout.set(AWS_ENDPOINT_URL=bucket.url)
        assert "cannot be reached securely" in check_bucket(checkout, AWS_EC2_METADATA_DISABLED="true")
        checkout.set(AWS_CA_BUNDLE=certificate)
        assert check_bucket(checkout, AWS_EC2_METADATA_DISABLED="true") == ""
