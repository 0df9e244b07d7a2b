from platformdirs import user_cache_path

from annotator.cache import cache_folder


def test_cache_is_where_the_variable_says(monkeypatch, tmp_path):
    monkeypatch.setenv("THEMETAG_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path


def test_empty_variable_means_the_platforms_folder_and_not_the_current_one(monkeypatch):
    monkeypatch.setenv("THEMETAG_CACHE", "")
    assert cache_folder() == user_cache_path("themetag")
