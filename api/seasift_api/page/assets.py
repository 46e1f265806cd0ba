"""The page's scripts and styles, all from this installation."""

from importlib.resources import files

from fastapi import APIRouter
from fastapi.responses import FileResponse

from seasift.core.errors import NotFoundError

router = APIRouter(include_in_schema=False)

_STATIC, _REPORTS = files("seasift_api.page") / "static", files("seasift.exports.report") / "templates"
_FILES = {each.name: each for each in _STATIC.iterdir()}
_FILES |= {name: _REPORTS / name for name in ("report.css", "figures.js")}


@router.get("/static/{name}")
def asset(name: str) -> FileResponse:
    if name == "plotly.js":
        return FileResponse(
            str(files("plotly") / "package_data/plotly.min.js"), headers={"Cache-Control": "max-age=86400"}
        )
    if name not in _FILES:
        raise NotFoundError("The page has no such file.")
    return FileResponse(str(_FILES[name]), headers={"Cache-Control": "no-cache"})
