"""The models that jobs can name."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from seasift.acoustics.models.checking import check_model
from seasift.acoustics.models.files import MAX_MODEL_BYTES
from seasift.core.fields import Name
from seasift.schemas.model_description import Description
from seasift.schemas.models import ModelDetail, ModelView
from seasift.schemas.paging import Page
from seasift.store.catalogue import add_model, describe_model, detail_of, find_model, list_models, model_id
from seasift_api.dependencies import FILE_BODY, NO_PARAMETERS, Body, Db, QuickDb, at_most

router = APIRouter(prefix="/models", tags=["models"])


@router.get("", dependencies=NO_PARAMETERS)
def get_models(database: QuickDb) -> Page[ModelView]:
    """Every stored model, with its classes and their thresholds."""
    with database() as session:
        return Page(items=[describe_model(model) for model in list_models(session)], next=None)


@router.post(
    "",
    status_code=201,
    openapi_extra=FILE_BODY,
    max_body_size=MAX_MODEL_BYTES,
    dependencies=[Depends(at_most(2, "models are being tried"))],
)
def post_model(onnx: Body, query: Annotated[Description, Query()], response: Response, database: Db) -> ModelDetail:
    """Store the ONNX model in the body, if it passes a trial run. The parameters are for one with no card."""
    checked = check_model(onnx, query)
    with database.begin() as session:
        model = detail_of(add_model(session, checked))
    response.headers["Location"] = f"/models/{model.id}"
    return model


@router.get("/{id}", dependencies=NO_PARAMETERS)
def get_model(id: Name, database: QuickDb) -> ModelDetail:
    """One model, by id or name, with its whole card."""
    with database() as session:
        return detail_of(find_model(session, id))


@router.get("/{id}/onnx", dependencies=NO_PARAMETERS, response_class=Response)
def get_model_file(id: Name, database: QuickDb) -> Response:
    """The model as one ONNX file, which holds its card and any adapted or taught heads."""
    with database() as session:
        model = find_model(session, id)
        headers = {"Content-Disposition": f'attachment; filename="{model_id(model)}.onnx"'}
        return Response(model.onnx, media_type="application/octet-stream", headers=headers)
