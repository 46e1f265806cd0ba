"""The API and one worker in the test's own process, over the real database, worked step by step."""

from fastapi.testclient import TestClient

from seasift.core.settings import Settings
from seasift_api.app import create_app
from tests.support.client import Api


class Bench(Api):
    def __init__(self, database, runner, root):
        self.database, self.runner, self.root = database, runner, root
        self.folder = root / "audio"
        self.folder.mkdir()
        self.serve()

    def serve(self, **settings):
        app = create_app(self.database, Settings(**{"roots": [str(self.root)]} | settings))
        self.http = TestClient(app, base_url="http://localhost:8000")

    def post(self, source=None, **fields):
        return super().post(source or self.folder, **fields)

    def work(self, at_most=10_000):
        """Returns how many scans and files there were to do."""
        return next((turn for turn in range(at_most) if not self.runner.work_once()), at_most)

    def run(self, source=None, **fields):
        job = self.post(source, **fields)
        self.work()
        return self.job(job["id"])

    def change(self, deployment=1, **fields):
        response = self.http.patch(f"/deployments/{deployment}", json=fields)
        assert response.status_code == 202, response.text
        return self.work()
