from tests.indexer.conftest import library, photos, tiny_encoder  # noqa: F401
