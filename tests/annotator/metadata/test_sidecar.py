import errno
import os
import re
import shlex
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from annotator.metadata.keywords import distinct
from annotator.metadata.limits import MAX_KEYWORDS
from annotator.metadata.reader import read_metadata
from annotator.metadata.sidecar import write_sidecar

DARKTABLE = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <!-- edited by hand -->
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/>
  <rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/"
    xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
   <darktable:history><rdf:Seq><rdf:li darktable:operation="exposure"/></rdf:Seq></darktable:history>
   <dc:subject><rdf:Seq><rdf:li>Skagen</rdf:li><rdf:li>blurry</rdf:li></rdf:Seq></dc:subject>
   <lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Skagen</rdf:li></rdf:Bag></lr:hierarchicalSubject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


def person(word):
    return Tag(word, 1.0, "person")


def model(word):
    return Tag(word, 0.8)


def test_exiftool_reads_the_tags_in_the_fields_of_lightroom_and_digikam(photo, exiftool):
    picture = photo()
    original = picture.read_bytes()
    sidecar = write_sidecar(picture, [person("Søren & <Rex>"), model("polar bear")])
    read = exiftool(sidecar)
    assert read["Validate"] == "OK"
    assert read["Subject"] == ["Søren & <Rex>", "polar bear"]
    assert read["HierarchicalSubject"] == ["Søren & <Rex>", "themetag|polar bear"]
    assert read["TagsList"] == ["Søren & <Rex>", "themetag/polar bear"]
    assert (sidecar.name, picture.read_bytes()) == ("a.jpg.xmp", original)


def test_everything_else_in_a_sidecar_is_kept(photo, exiftool, tmp_path):
    sidecar = tmp_path / "a.xmp"
    sidecar.write_text(DARKTABLE)
    sidecar.chmod(0o660)
    assert write_sidecar(photo(), [model("beach"), model("skagen")], removed=["Blurry"]) == sidecar
    read = exiftool(sidecar)
    assert (read["Rating"], read["HistoryOperation"]) == (4, "exposure")
    assert read["Subject"] == ["Skagen", "beach"]
    assert read["TagsList"] == ["Places/Skagen", "themetag/beach"]
    assert "edited by hand" in sidecar.read_text()
    assert sidecar.read_text().startswith("<?xpacket")
    assert stat.S_IMODE(sidecar.stat().st_mode) == 0o660


def test_a_later_export_replaces_the_models_tags_and_keeps_what_people_added(photo, exiftool):
    picture = photo()
    sidecar = write_sidecar(picture, [model("dog"), model("cat"), model("fox")])
    exiftool(sidecar, "-Subject+=Rex", "-HierarchicalSubject+=Animals|dog")
    assert set(read_metadata(picture, [sidecar]).keywords) == {"Rex", "dog"}
    write_sidecar(picture, [model("beach"), person("fox")])
    assert set(exiftool(sidecar)["Subject"]) == {"Rex", "dog", "fox", "beach"}
    assert set(read_metadata(picture, [sidecar]).keywords) == {"Rex", "dog", "fox"}


def test_a_new_sidecar_does_not_hide_the_hierarchy_in_the_picture(photo, exiftool):
    picture = photo()
    exiftool(picture, "-HierarchicalSubject=Places|Skagen")
    read = exiftool(write_sidecar(picture, [person("Skagen"), model("beach")]))
    assert read["HierarchicalSubject"] == ["Places|Skagen", "themetag|beach"]


def test_an_export_that_changes_nothing_leaves_the_file_alone(photo):
    picture, tags = photo(), [person("AC/DC"), model("b/w")]
    first = write_sidecar(picture, tags).stat()
    assert write_sidecar(picture, tags).stat().st_ino == first.st_ino


def test_raw_and_jpeg_of_one_shot_get_a_sidecar_each(photo, dng):
    jpeg, raw = photo("a.JPG"), dng("a.NEF")
    for _ in range(2):
        of_raw, of_jpeg = write_sidecar(raw, [model("dog")]), write_sidecar(jpeg, [model("cat")])
        assert (of_raw.name, of_jpeg.name) == ("a.xmp", "a.JPG.xmp")
        assert "cat" not in of_raw.read_text()
        assert "dog" not in of_jpeg.read_text()


def test_both_sidecars_of_a_picture_are_kept_up_to_date(dng, tmp_path):
    sidecars = [tmp_path / "a.xmp", tmp_path / "a.dng.xmp"]
    for sidecar in sidecars:
        sidecar.write_text(DARKTABLE)
    write_sidecar(dng(), [], removed=["blurry"])
    assert read_metadata(tmp_path / "a.dng", sidecars).keywords == ("Skagen",)


def test_pictures_of_one_name_stay_apart_in_another_folder(photo, tmp_path):
    first, second, out = photo("in/2019/a.jpg"), photo("in/2020/a.jpg"), tmp_path / "out"
    beside = tmp_path / "in/2019/a.jpg.xmp"
    beside.write_text(DARKTABLE)
    written = [write_sidecar(each, [model("dog")], out=out, root=tmp_path / "in") for each in (first, second)]
    assert written == [out / "2019/a.jpg.xmp", out / "2020/a.jpg.xmp"]
    assert "exposure" in written[0].read_text()
    assert beside.read_text() == DARKTABLE
    assert write_sidecar(first, [], out=out) != write_sidecar(second, [], out=out)


@pytest.mark.parametrize(
    ("content", "mode", "cause"),
    [
        (DARKTABLE[:400], 0o644, "not well-formed"),
        ("<notes/>", 0o644, "not XMP"),
        (DARKTABLE, 0o444, "read-only"),
    ],
)
def test_a_damaged_or_protected_sidecar_is_never_overwritten(photo, tmp_path, content, mode, cause):
    sidecar = tmp_path / "a.jpg.xmp"
    sidecar.write_text(content)
    sidecar.chmod(mode)
    with pytest.raises(ThemetagError, match=rf"a\.jpg\.xmp.*{cause}"):
        write_sidecar(photo(), [model("dog")])
    assert sidecar.read_text() == content


def test_a_full_disk_leaves_the_old_sidecar_and_no_litter(photo, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a.xmp").write_text(DARKTABLE)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ThemetagError, match="No space left"):
        write_sidecar(photo(), [model("dog")])
    assert (tmp_path / "a.xmp").read_text() == DARKTABLE
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jpg", "a.xmp"]


words = st.lists(st.text() | st.text("ab/| "), max_size=4)


@given(theirs=words, guesses=words)
def test_whatever_the_words_only_peoples_come_back(theirs, guesses):
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "a.jpg")
        sidecar = write_sidecar(picture, [*map(person, theirs), *map(model, guesses)])
        assert set(read_metadata(picture, [sidecar]).keywords) == set(distinct(theirs))


@pytest.mark.parametrize("field", ["XMP:Subject", "IPTC:Keywords", "XPKeywords"])
def test_flat_copies_of_the_models_tags_in_the_picture_never_become_a_persons(photo, exiftool, field):
    picture = photo()
    sidecar = write_sidecar(picture, [person("Rex"), *map(model, ["beach", "海辺", "x" + "ø" * 70])])
    exiftool(picture, "-m", "-tagsFromFile", sidecar, f"-{field}<XMP:Subject")
    assert "beach" in exiftool(picture)[field.rpartition(":")[2]]
    for tags in ([model("beach")], [model("dog")], []):
        assert read_metadata(picture, [sidecar]).keywords == ("Rex",)
        write_sidecar(picture, tags)
    assert (read_metadata(picture, [sidecar]).keywords, exiftool(sidecar)["Subject"]) == (("Rex",), "Rex")


def test_a_copied_tag_is_a_persons_once_they_give_it(photo, exiftool):
    picture = photo()
    sidecar = write_sidecar(picture, [model("dog"), model("cat"), model("fox")])
    exiftool(picture, "-tagsFromFile", sidecar, "-IPTC:Keywords<XMP:Subject")
    write_sidecar(picture, [person("dog")])
    exiftool(sidecar, "-Subject+=cat")
    assert read_metadata(picture, [sidecar]).keywords == ("dog", "cat")


def test_the_record_of_copies_ends_when_the_picture_no_longer_holds_them(photo, exiftool):
    picture = photo()
    sidecar = write_sidecar(picture, [model("dog")])
    exiftool(picture, "-IPTC:Keywords=dog")
    assert "dog" in write_sidecar(picture, []).read_text()
    exiftool(picture, "-IPTC:Keywords=")
    assert "dog" not in write_sidecar(picture, []).read_text()
    exiftool(picture, "-IPTC:Keywords=dog")
    assert read_metadata(picture, [sidecar]).keywords == ("dog",)


def test_marks_in_another_folder_keep_copies_out_of_the_next_export_there(photo, exiftool, tmp_path):
    picture = photo()
    write_sidecar(picture, [model("dog")], out=tmp_path / "out")
    exiftool(picture, "-IPTC:Keywords=dog")
    sidecar = write_sidecar(picture, [model("dog")], out=tmp_path / "out")
    assert exiftool(sidecar)["HierarchicalSubject"] == "themetag|dog"


def test_the_marks_of_a_raw_file_take_no_keyword_from_its_jpeg(photo, dng, exiftool):
    exiftool(jpeg := photo(), "-IPTC:Keywords=dog")
    assert read_metadata(jpeg, [write_sidecar(dng(), [model("dog")])]).keywords == ("dog",)


def test_an_export_writes_no_sidecar_that_it_could_not_read_again(photo):
    picture, tags = photo(), [person(f"word {number}") for number in range(MAX_KEYWORDS)]
    sidecar = write_sidecar(picture, tags)
    with pytest.raises(ThemetagError, match=r"left as it is.*5,000 keywords"):
        write_sidecar(picture, [model("dog")])
    assert len(read_metadata(picture, [sidecar]).keywords) == MAX_KEYWORDS


@settings(max_examples=150)
@given(
    at=st.integers(0, len(DARKTABLE)),
    cut=st.integers(0, 3),
    put=st.sampled_from(
        ["", "|", "/", "<", "\0", "&amp;", "<!-- a -->", "<![CDATA[a]]>", "<rdf:li>a</rdf:li>"]
    ),
)
def test_a_mangled_sidecar_is_left_alone_or_keeps_its_keywords(at, cut, put):
    with tempfile.TemporaryDirectory() as folder:
        picture, sidecar = Path(folder, "a.jpg"), Path(folder, "a.jpg.xmp")
        sidecar.write_text(mangled := DARKTABLE[:at] + put + DARKTABLE[at + cut :])
        before = read_metadata(picture, [sidecar])
        if before.problems:
            with pytest.raises(ThemetagError, match="left as it is"):
                write_sidecar(picture, [model("beach")])
            assert sidecar.read_text() == mangled
        else:
            write_sidecar(picture, [model("beach")])
            assert set(read_metadata(picture, [sidecar]).keywords) == set(before.keywords)


def test_a_new_sidecar_hides_nothing_that_the_picture_says(photo, exiftool):
    picture = photo()
    face = "-RegionInfo={RegionList=[{Name=Anna,Type=Face}]}"
    exiftool(picture, "-XMP:Rating=4", "-IPTC:Caption-Abstract=At sea", "-EXIF:Artist=Bo", face)
    exiftool(picture, "-EXIF:Copyright=CC BY", "-XMP-tiff:Orientation#=6")
    read = exiftool(write_sidecar(picture, [model("dog")]))
    seen = [
        read.get(name) for name in ("Rating", "Description", "Creator", "Rights", "RegionName", "Orientation")
    ]
    assert (seen, read["Validate"]) == ([4, "At sea", "Bo", "CC BY", "Anna", None], "OK")


def test_a_copy_in_a_sidecar_follows_the_picture_until_somebody_edits_it(photo, exiftool):
    exiftool(picture := photo(), "-XMP:Rating=4", "-XMP:Description=Old", "-XMP:Title=Wrong")
    sidecar = write_sidecar(picture, [])
    exiftool(sidecar, "-XMP:Rating=1", "-XMP:Title=")
    exiftool(picture, "-XMP:Rating=5", "-XMP:Description=New")
    assert read_metadata(picture, [sidecar]).captions == ("New",)
    for _ in range(2):
        read = exiftool(write_sidecar(picture, []))
        assert (read["Rating"], read["Description"], read.get("Title")) == (1, "New", None)


def test_a_sidecar_keeps_its_owner_its_attributes_and_its_links(photo, tmp_path):
    sidecar = write_sidecar(picture := photo(), [])
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(sidecar, *owner)
    os.setxattr(sidecar, "user.xdg.tags", b"red")
    write_sidecar(picture, [model("dog")])
    assert (sidecar.stat().st_uid, sidecar.stat().st_gid) == owner
    assert os.getxattr(sidecar, "user.xdg.tags") == b"red"
    (link := tmp_path / "link").hardlink_to(sidecar)
    write_sidecar(picture, [model("cat")])
    assert "cat" in link.read_text()


def test_a_word_that_is_added_beside_the_models_is_a_persons(photo, exiftool):
    sidecar = write_sidecar(picture := photo(), [*map(model, ["dog", "beach", "sea"])])
    exiftool(sidecar, "-Subject+=dog")
    exiftool(picture, "-IPTC:Keywords=beach")
    assert read_metadata(picture, [sidecar]).keywords == ("dog", "beach")


def test_the_manuals_commands_copy_the_tags_into_jpeg_and_dng(photo, dng, exiftool, tmp_path):
    pictures = [photo("a.jpg"), dng("b.dng")]
    for picture in pictures:
        write_sidecar(picture, [person("Rex"), model("dog")])
    for command in re.findall(
        "^exiftool .*", (Path(__file__).parents[3] / "docs/sidecars.md").read_text(), re.M
    ):
        subprocess.run([*shlex.split(command)[:-1], tmp_path], check=False, capture_output=True)
    for picture in pictures:
        assert exiftool(picture)["HierarchicalSubject"] == ["Rex", "themetag|dog"]
