"""The library's model."""

from fastapi import APIRouter

from search_api.routes.parameters import TheLibrary
from search_api.schemas import ModelReport

router = APIRouter(tags=["upkeep"])


@router.get("/api/model")
def model(library: TheLibrary) -> ModelReport:
    """The model's quality on held-out pictures, overall and by word."""
    return ModelReport(library.report())
