"""What was heard and what was listened to: a route for each of the library's answers."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic_core import to_json

from seasift.queries.answers import ANSWERS, Answer
from seasift.queries.scope.cursors import read_page
from seasift.schemas.paging import Page
from seasift_api.dependencies import Db, QuickDb

router = APIRouter(tags=["findings"])

_QUICK = {"detections", "recordings"}  # a page is read straight from an index


def _add_route(name: str, answer: Answer) -> None:
    def route(query: Any, database: Db) -> Response:
        with database() as session:
            found = read_page(session, answer.read_fields or answer.read, query)
        # FastAPI would check every item again.
        return Response(to_json(found, inf_nan_mode="null"), media_type="application/json")

    route.__annotations__["query"] = Annotated[answer.query, Query()]
    route.__annotations__["database"] = QuickDb if name in _QUICK else Db
    page: Any = Page.__class_getitem__(answer.view)
    router.add_api_route(f"/{name}", route, name=f"get_{name}", description=answer.summary, response_model=page)


for _name, _answer in ANSWERS.items():
    _add_route(_name, _answer)
