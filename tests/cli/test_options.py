import typer

from seasift.schemas.deployments import DeploymentChange, DeploymentSettings
from seasift_cli.options import with_deployment_settings


def test_none_clears_every_setting():
    stored = DeploymentSettings(
        timezone="UTC", channel=2, skip_s=4, clock_offset_s=9, calibration={"full_scale_db": 176}
    )
    app, merged = typer.Typer(), []

    @app.command()
    @with_deployment_settings
    def change(given: dict) -> None:
        merged.append(DeploymentChange(**given).merged_into(stored))

    names = ("timezone", "channel", "skip-s", "clock-offset-s", "full-scale-db")
    app([f"--{name}=none" for name in names], standalone_mode=False)
    assert merged[0].model_dump() == DeploymentSettings().model_dump()


def test_none_clears_a_threshold():
    app, changes = typer.Typer(), []

    @app.command()
    @with_deployment_settings
    def change(given: dict) -> None:
        changes.append(DeploymentChange(**given))

    app(["--threshold=clicks=none", "--threshold=tonal=0.5"], standalone_mode=False)
    assert changes[0].thresholds == {"clicks": None, "tonal": 0.5}
