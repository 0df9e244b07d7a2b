"""What becomes of people's work, and of the pixels, when a site changes or deletes a picture."""

from io import BytesIO

import pytest

from annotator.errors import ThemetagError
from tests.indexer.enrich.site import jpeg
from tests.indexer.tiny import photo


def test_a_picture_saved_again_at_its_link_keeps_its_corrections_and_another_does_not(shop):
    shop.fill(2)
    shop.enrich(in_place=True)
    shop.library.correct([shop.library.pictures_of(ref)[0].id for ref in ("d0", "d1")], add=["Mine"])
    photo("dog", 0).crop((6, 6, 58, 58)).save(cropped := BytesIO(), "JPEG", quality=70)
    shop.site.pages |= {"/dog0.jpg": cropped.getvalue(), "/sea1.jpg": jpeg("car", 7)}
    shop.enrich(in_place=True, recheck=0)
    assert ["Mine" in shop.words(id) for id in ("d0", "d1")] == [True, False]
    assert [(aside.reason, aside.added) for aside in shop.library.kept_aside()] == [("replaced", ("Mine",))]


def test_a_deleted_documents_thumbnail_is_gone_until_the_document_is_back(shop):
    shop.put("a", "dog")
    shop.enrich()
    (picture,) = shop.library.pictures_of("a")
    shop.client.delete(index=shop.name, id="a")
    shop.enrich()
    with pytest.raises(ThemetagError):
        shop.library.thumbnail(picture.id)
    shop.put("a", "dog")
    shop.enrich()
    assert shop.library.thumbnail(picture.id).startswith(b"\xff\xd8")
