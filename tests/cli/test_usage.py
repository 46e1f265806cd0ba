"""Some pairs of Typer and Click crash on --help, or hand None to a command for a missing argument."""

import subprocess
import sys
from pkgutil import iter_modules

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from seasift.core.errors import InvalidInputError
from seasift.queries.answers import ANSWERS
from seasift_cli import commands
from seasift_cli.catalogue import PANELS
from seasift_cli.main import app


def every_command(command, *path):
    yield path
    for name in list(getattr(command, "commands", {})):
        yield from every_command(command.get_command(None, name), *path, name)


def test_every_answer_and_module_of_commands_is_in_the_catalogue():
    listed = [each for panel in PANELS.values() for each in panel]
    assert [each.name for each in listed if each.module == "findings"] == list(ANSWERS)
    assert {each.module for each in listed} == {module.name for module in iter_modules(commands.__path__)}


@pytest.mark.parametrize(("word", "shown"), [("--help", "encounters"), ("--version", "."), ("presense", "presence")])
def test_no_subcommand_is_imported_until_one_is_used(word, shown):
    code = "import atexit, sys; from seasift_cli.main import main; atexit.register(lambda: print(*sys.modules)); main()"
    ran = subprocess.run([sys.executable, "-c", code, word], capture_output=True, text=True)
    printed, _, modules = ran.stdout.strip().rpartition("\n")
    assert shown in printed + ran.stderr and "typer" in modules.split()
    assert not {"seasift_cli.commands", "seasift.schemas", "numpy", "sqlalchemy"} & set(modules.split())


def test_every_command_has_help():
    paths = list(every_command(get_command(app)))
    assert ("jobs", "pause") in paths
    for path in paths:
        result = CliRunner().invoke(app, [*path, "--help"], catch_exceptions=False)
        assert (result.exit_code, "Usage" in result.output) == (0, True), path


@pytest.mark.parametrize("arguments", [["run"], ["run", "folder"], ["jobs", "pause"]])
def test_what_is_missing_is_named(arguments):
    result = CliRunner().invoke(app, arguments)
    assert (result.exit_code, "Missing" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ("run folder --site A --site=B", "--site"),
        ("adapt --site A --site B", "--site"),
        ("rates --site A --site B --bin day --bin hour", "--bin"),
        ("export hourly -o a.csv --output b.csv", "--output"),
        ("deployments --workspace a show 1 --workspace b", "--workspace"),
        ("run folder --site A --threshold clicks=0.5 --threshold Clicks=0.9", "--threshold"),
    ],
)
def test_an_option_that_takes_one_value_is_refused_a_second(line, flag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEASIFT_WORKSPACE", str(tmp_path))
    with pytest.raises(InvalidInputError, match=f"^{flag} is given more than once"):
        CliRunner().invoke(app, line.split(), catch_exceptions=False)
