import subprocess
import sys

IMPORT_ALL = """
import importlib, pkgutil, sys
import seasift.schemas
for module in pkgutil.walk_packages(seasift.schemas.__path__, "seasift.schemas."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def test_requests_and_views_import_without_sqlalchemy_scipy_or_numpy():
    loaded = set(subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True).split())
    assert "seasift.schemas.presence" in loaded
    assert not loaded & {"sqlalchemy", "scipy", "numpy"}
