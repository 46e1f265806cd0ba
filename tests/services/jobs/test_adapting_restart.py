"""An adaptation outlives the real processes that began it."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.services.jobs.test_adapting import TOLSTA, record_site, review_site, state
from tests.support.faults import breakable_service
from tests.support.processes import seasift, wait_for


@pytest.mark.slow
def test_it_ends_once_after_the_worker_and_the_api_are_killed(tmp_path, s3):
    record_site(tmp_path / "audio")
    with breakable_service(tmp_path, s3) as service, ThreadPoolExecutor() as pool:
        s3.upload_folder(tmp_path / "audio", service.bucket, "audio/")
        worker = service.start_worker()
        service.finish(service.post(f"s3://{service.bucket}/audio"))
        review_site(service)
        service.proxy.hold_after_bytes = 0
        asking = pool.submit(service.http.post, "/adapt", json=TOLSTA)
        wait_for(lambda: service.proxy.holding, explain=service.logs)
        service.kill(service.api)
        service.kill(worker)
        assert isinstance(asking.exception(), httpx2.TransportError)
        service.proxy.release()

        service.start_api()
        wait_for(lambda: state(service) == "done", explain=service.logs)
        assert service.sql("SELECT starts, (SELECT count(*) FROM adaptations) FROM adaptation_runs") == [(2, 1)]
        assert "teach nothing" in seasift("adapt", "--site", "Tolsta", env=service.env, status=1).stderr
