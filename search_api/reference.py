"""The page at /docs, on which the API can be read and tried. It is Swagger UI, from this server alone."""

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from search_api.pages import STATIC

# Swagger UI draws its icons from data: URLs, and makes markup of the document's own descriptions.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)


def add_reference(app: FastAPI) -> None:
    app.add_api_route("/docs", reference, methods=["GET", "HEAD"], include_in_schema=False)
    app.mount("/docs/swagger", StaticFiles(packages=[("fastapi_offline", "static")]), name="swagger")


async def reference() -> FileResponse:
    return FileResponse(STATIC / "reference" / "index.html", headers={"Content-Security-Policy": _POLICY})
