"""Refusing the parameters that a route would ignore: a mistyped `filter` must not return everything."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Request

Schema = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Parameters:
    """By name, whether each may be repeated."""

    query: Mapping[str, bool]
    form: Mapping[str, bool]


def parameters_by_route(document: Schema) -> dict[str, Parameters]:
    """From the OpenAPI document, for the routes of the API."""

    def of(operation: Schema) -> Parameters:
        query = {
            p["name"]: _is_list(p["schema"]) for p in operation.get("parameters", ()) if p["in"] == "query"
        }
        form = operation.get("requestBody", {}).get("content", {}).get("multipart/form-data")
        fields = document["components"]["schemas"][form["schema"]["$ref"].split("/")[-1]] if form else {}
        return Parameters(
            query, {name: _is_list(each) for name, each in fields.get("properties", {}).items()}
        )

    return {
        f"{method.upper()} {path}": of(operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if path.startswith("/api/")
    }


async def check_parameters(request: Request) -> None:
    method = "GET" if request.method == "HEAD" else request.method
    if known := request.app.state.parameters.get(f"{method} {request.scope['route'].path}"):
        _check(request.query_params.multi_items(), known.query, "query parameter")
        if known.form:
            # FastAPI has read it by now, and the request keeps it.
            _check((await request.form()).multi_items(), known.form, "form field")


def _check(given: Iterable[tuple[str, Any]], known: Mapping[str, bool], what: str) -> None:
    for name, count in Counter(name for name, _ in given).items():
        if name not in known:
            takes = ", ".join(known) or "none"
            raise HTTPException(422, f"there is no {what} {name[:60]!r} here: this route takes {takes}")
        if count > 1 and not known[name]:
            raise HTTPException(422, f"the {what} {name!r} is given {count} times: give it once")


def _is_list(schema: Schema) -> bool:
    return schema.get("type") == "array" or any(map(_is_list, schema.get("anyOf", ())))
