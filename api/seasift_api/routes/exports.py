"""Files to download: a route for each of the library's exports."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from seasift.core.errors import InvalidInputError
from seasift.exports.catalogue import EXPORTS, MEDIA_TYPES, Export
from seasift.exports.file_names import file_name
from seasift_api.dependencies import NO_PARAMETERS, Afterwards, ExportDb, Readable
from seasift_api.downloads import Download

router = APIRouter(prefix="/exports", tags=["exports"])


@router.get("", dependencies=NO_PARAMETERS)
def get_exports() -> dict[str, str]:
    """Each export's path, and what it holds."""
    return {f"/exports/{name}.{form}": export.summary for name, export in EXPORTS.items() for form in export.formats}


def _closable(parts: Iterator[bytes]) -> Generator[bytes, None, None]:
    yield from parts


def _add_route(name: str, export: Export, form: str) -> None:
    def route(
        query: Any, request: Request, database: ExportDb, roots: Readable, afterwards: Afterwards
    ) -> StreamingResponse:
        if {"limit", "cursor"} & request.query_params.keys():
            raise InvalidInputError("An export has no pages: leave out limit and cursor.")
        # A download that is broken off would otherwise keep its temporary files until garbage is next collected.
        parts = afterwards.enter_context(closing(_closable(export.formats[form](database, query, roots))))
        return Download(parts, file_name(name, form, query), form, database)

    route.__annotations__["query"] = Annotated[export.query, Query()]
    router.add_api_route(
        f"/{name}.{form}",
        route,
        name=f"export_{name}_{form}",
        description=export.summary,
        response_class=StreamingResponse,
        responses={200: {"content": {MEDIA_TYPES[form]: {}}}},
    )


for _name, _export in EXPORTS.items():
    for _form in _export.formats:
        _add_route(_name, _export, _form)
