"""A route for each of the library's answers."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from seasift.queries.answers import ANSWERS, Answer
from seasift.queries.scope.cursors import read_page
from seasift.schemas.views import adapter_for
from seasift_api.dependencies import Db, QuickDb

router = APIRouter(tags=["findings"])

_QUICK = {"detections", "recordings"}  # a page is read straight from an index


def _add_route(name: str, answer: Answer) -> None:
    def route(query: Any, database: Db) -> Response:
        with database() as session:
            found = read_page(session, answer.read, query)
        # FastAPI would check every item again.
        body = adapter_for(answer.page).dump_json(answer.page.model_construct(**dict(found)), by_alias=True)
        return Response(body, media_type="application/json")

    route.__annotations__["query"] = Annotated[answer.query, Query()]
    route.__annotations__["database"] = QuickDb if name in _QUICK else Db
    router.add_api_route(f"/{name}", route, name=f"get_{name}", description=answer.summary, response_model=answer.page)


for _name, _answer in ANSWERS.items():
    _add_route(_name, _answer)
