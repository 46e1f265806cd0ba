"""Give each operation of the OpenAPI document a summary in words, where FastAPI would give its function's name."""

import re
from typing import Any

from fastapi import FastAPI


class SummarisedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        for operations in document["paths"].values():
            for operation in operations.values():
                first_line = operation.get("description", "").partition("\n")[0]
                operation["summary"] = re.sub(r"(?<=\.) [A-Z`].*", "", first_line)  # its first sentence
        return document
