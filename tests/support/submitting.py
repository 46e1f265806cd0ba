"""A deployment's description, and the tables of a submission as a program would read them."""

import csv
import io
import zipfile

DESCRIBED = {
    "latitude": 58.392,
    "longitude": -6.009,
    "deployment_code": "TOLSTA_01",
    "water_depth_m": 102,
    "recorder_depth_m": 97.5,
    "recorder_type": "SoundTrap ST600",
    "recorder_serial": "8541",
    "platform": "Bottom-mounted mooring",
    "project": "Minch",
    "funding": "Grant 7",
    "organisation": "A laboratory",
    "organisation_code": "NEFSC",
    "contact": "Data desk",
    "contact_email": "data@example.org",
    "licence": "CC-BY",
}


def options_for(name="tonal"):
    """What each submission needs in order to hold one class."""
    return {
        "pars": {"sound_source": f"{name}=UNDO", "call_type": f"{name}=OD_WHIS", "detector": "MANUAL"},
        "darwin-core": {"taxon": f"{name}=Delphinidae"},
    }


def ask(bench, name, **options):
    return bench.http.get(f"/exports/{name}.zip", params=options_for()[name] | options)


def submitted(bench, name, **options):
    """Each table as a list of rows, and each other file as its bytes."""
    response = ask(bench, name, **options)
    assert response.status_code == 200, response.text
    archive = zipfile.ZipFile(io.BytesIO(response.content))
    return {
        file: list(csv.DictReader(io.StringIO(archive.read(file).decode()))) if ".csv" in file else archive.read(file)
        for file in archive.namelist()
    }


def refusal(bench, name, **options):
    response = ask(bench, name, **options)
    assert response.status_code == 422
    return response.json()["detail"]
