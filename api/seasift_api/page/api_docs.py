"""`/docs`: the OpenAPI document as a plain page, which needs no network."""

import json
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup, escape

from seasift_api.page.rendering import html

router = APIRouter(include_in_schema=False)

_LIMITS = {
    "minimum": "at least {:,.12g}",
    "exclusiveMinimum": "over {:,.12g}",
    "maximum": "at most {:,.12g}",
    "exclusiveMaximum": "under {:,.12g}",
    "maxLength": "at most {:,} characters",
    "maxItems": "at most {:,} entries",
}


@router.get("/docs")
def api_docs(request: Request) -> HTMLResponse:
    document = request.app.openapi()
    subjects = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            subjects[operation.get("tags", ["other"])[0]].append((method.upper(), path, operation))
    helpers = {"type_of": _type_of, "prose": _prose, "as_json": lambda value: json.dumps(value, indent=2)}
    return html(request, "api_docs.html", document=document, subjects=subjects, **helpers)


def _type_of(schema: dict[str, Any]) -> Markup:
    """Put a JSON schema in a few words, with a link to each named type."""
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return Markup(" or ").join(map(_type_of, choices))
    if "enum" in schema or "const" in schema:
        return Markup(" or ").join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        words = Markup("list of {}").format(_type_of(schema["items"]))
    elif isinstance(schema.get("additionalProperties"), dict):
        words = Markup("map of {}").format(_type_of(schema["additionalProperties"]))
    else:
        words = escape(schema.get("format") or schema.get("type", "any"))
    limits = ", ".join(text.format(schema[name]) for name, text in _LIMITS.items() if name in schema)
    return words + (f" ({limits})" if limits else "")


def _prose(text: str) -> Markup:
    """Descriptions are Markdown, of which they use only backticks."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)
