import csv
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from annotator.labels import LabelledPicture, label_file, read_labels
from annotator.metadata.limits import MAX_CAPTION_LENGTH, MAX_KEYWORD_LENGTH, MAX_KEYWORDS
from annotator.metadata.sidecar import write_sidecar

EXPECTED = {"a.jpg": ("dog", "polar bear"), "b.jpg": ("båd",)}


def make_pictures(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4)).save(folder / name)


@pytest.fixture
def read(tmp_path):
    make_pictures(tmp_path, "images/a.jpg", "images/b.jpg")

    def read(text, encoding="utf-8", name="labels.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_labels(tmp_path / name)

    return read


def keywords(labels):
    return {row.path.name: row.keywords for row in labels.rows}


@pytest.mark.parametrize(
    "text",
    [
        "path,keywords\nimages/a.jpg,dog;polar bear\nimages/b.jpg,båd",
        'File Name;TAGS\r\nimages\\a.jpg;"dog; polar bear;"\r\nimages\\b.jpg;båd\r\n',
        "sep=;\nimage;labels\nimages/a.jpg;dog;polar bear\nimages/b.jpg;båd",
        "filename\tKeywords\rimages/a.jpg\tdog, polar bear\rimages/b.jpg\tbåd\r",
        '"My photos, 2019\n,,\nid, path, tags\n1, images/a.jpg, "dog,polar bear" \n,,\n2, b.jpg, båd\nEnd',
        "path,keywords\nimages/a.jpg,dog,polar bear\nimages/b.jpg,båd,,",
        "path,keywords\nimages/a.jpg,dog|polar bear\npath,keywords\nimages/b.jpg,båd",
        'path,keywords\nimages/a.jpg,"dog\npolar bear"\nimages/b.jpg,båd',
        "path,tag 1,tag 2,subject\nimages/a.jpg,dog,polar bear,Zoology\nimages/b.jpg,båd",
        "Box #1\tpath\ttags\n1\timages/a.jpg\tdog;polar bear\n2\timages/b.jpg\tbåd",
        "path,label\nimages/a.jpg,dog\nimages/b.jpg,båd\n./images/a.jpg,polar bear",
        ",path,tags\n0,images/a.jpg,\"['dog', 'polar bear']\"\n1,images/b.jpg,['båd']",
        "path,keywords\nC:\\Users\\Eva\\Images\\A.JPG,dog;polar bear\nb.jpg,ba\u030ad",
        '{"path": "images/a.jpg", "keywords": ["dog", "polar bear"]}\n\n{"File": "b.jpg", "tags": "båd"}',
        '[\n {"path": "images/a.jpg", "keywords": "dog;polar bear", "caption": NaN},\n'
        ' {"path": "images/b.jpg", "keywords": ["båd"], "ref": null}\n]',
    ],
)
def test_labels_are_read_as_people_and_programs_save_them(read, text):
    labels = read(text)
    assert (keywords(labels), labels.missing) == (EXPECTED, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_encodings_are_read_and_a_guess_is_noted(read, encoding):
    labels = read("path,keywords\nimages/a.jpg,€5;ø\n", encoding)
    assert keywords(labels) == {"a.jpg": ("€5", "ø")}
    assert len(labels.notes) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ('path,keywords\nimages/a.jpg,"Blixen, Karen"\nimages/b.jpg,dog;cat', "Blixen, Karen"),
        ("path,keywords\nimages/a.jpg,Blixen, Karen;cat", "Blixen, Karen"),
        ("path;keywords\nimages/a.jpg;Andersen, H.C.", "Andersen, H.C."),
        ("path,keywords\nimages/a.jpg,'=1+1", "=1+1"),
        ("path,keywords\nimages/a.jpg,rock\\; roll;cat", "rock; roll"),
        ('path,keywords\nimages/a.jpg,"[""b\\u00e5d"", ""cat""]"', "båd"),
        ("path,keywords\nimages/a.jpg,['it\\'s' 'cat']", "it's"),
        ('{"path": "images/a.jpg", "keywords": [1.10, "a;b"]}', "1.10"),
    ],
)
def test_a_keyword_stays_whole(read, text, word):
    assert keywords(read(text))["a.jpg"][0] == word


def test_rows_of_one_picture_are_joined_and_missing_pictures_keep_their_row(read, tmp_path):
    labels = read(
        "Catalogue\npath,Accession No.,context,caption\n"
        'images/a.jpg,0042,Page 3,"A dog\non a beach"\n\n'
        "scans\\c.jpg,,,A cat\nimages/a.jpg,,,A dog, running\n"
    )
    captions = ("A dog on a beach", "A dog, running")
    assert labels.rows == (
        LabelledPicture(tmp_path / "images/a.jpg", "images/a.jpg", 3, (), captions, "Page 3", "0042"),
    )
    assert labels.missing == (LabelledPicture(tmp_path / "scans/c.jpg", "scans\\c.jpg", 5, (), ("A cat",)),)


def test_a_bare_name_that_two_pictures_have_matches_neither(read, tmp_path):
    make_pictures(tmp_path, "other/a.jpg")
    assert [row.named for row in read("path,keywords\na.jpg,dog\nb.jpg,cat").missing] == ["a.jpg"]


def test_the_models_tags_in_printed_pictures_are_not_labels(read):
    tags = [{"word": "dog", "source": "model"}, {"word": "Rex", "source": "person"}]
    assert keywords(read(json.dumps({"path": "images/a.jpg", "tags": tags}))) == {"a.jpg": ("Rex",)}


def test_coco_annotations_find_their_pictures_in_a_neighbouring_folder(read):
    coco = {
        "images": [{"id": 7, "file_name": "a.jpg"}, {"id": 8, "file_name": "b.jpg"}],
        "categories": [{"id": 1, "name": "hot dog"}],
        "annotations": [{"image_id": 7, "category_id": 1}] * 2 + [{"image_id": 8, "caption": "A boat. "}],
    }
    labels = read(json.dumps(coco, indent=1), name="annotations/instances.json")
    assert [(row.keywords, row.captions) for row in labels.rows] == [(("hot dog",), ()), ((), ("A boat.",))]


@pytest.mark.parametrize(
    "text",
    [
        'a.jpg#0\t" Rex " runs , fast .\r\na.jpg#1\tA dog .\r\n',
        'image_name| comment_number| comment\na.jpg| 0| " Rex " runs , fast .\na.jpg| 1| A dog .',
    ],
)
def test_flickr_captions_are_read(read, text):
    (row,) = read(text).rows
    assert [caption.replace('" ', "") for caption in row.captions] == ["Rex runs , fast .", "A dog ."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("PK\3\4\0\0", "CSV UTF-8"),
        ("images/a.jpg,dog", "no header.*starts with 'images/a.jpg,dog'"),
        ("path,keywords\n", "no row"),
        ("path,keywords\nimages/a.jpg,", "no row"),
        ("path,keywords\nimages/a.jpg,dog\n,cat", "row 3: it names no picture"),
        ('path,caption\nimages/a.jpg,"A dog\nimages/b.jpg,A cat', "row 2: a quotation mark"),
        ("keywords,path\ndog,cat,images/a.jpg", "row 2: more cells"),
        ('{"path": "a.jpg", "tags": []}\n{"path": ', "row 2: not valid JSON"),
        ('{"path": "a.jpg", "tags": []}\n\n[1]', "row 3: expected an object"),
        ('{"path": "a.jpg", "tags": {"dog": true}}', "row 1: expected text"),
        ('{"a": ' * 5000, "nested too deeply"),
        ('{"images": [{"id": 1}], "annotations": []}', "COCO.*file_name"),
        ('{"images": [{"id": 1, "file_name": [[]]}], "annotations": []}', "row 1: expected text"),
        ('{"path": "a\\u0000.jpg", "tags": "dog"}', "row 1: .* cannot be the name of a file"),
        ('{"path": "a\\ud800.jpg", "tags": "dog"}', "row 1: .* cannot be the name of a file"),
        ("a.jpg#0\tA dog\nA cat", "row 2: expected a line"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_labels_are_refused_with_file_row_and_cause(read, text, message):
    with pytest.raises(ThemetagError, match=rf"labels\.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("labels", "limit"),
    [
        (lambda n: "path,tag\n" + "".join(f"a.jpg,{word}\n" for word in range(n)), MAX_KEYWORDS),
        (lambda n: "path,tag\na.jpg," + "a" * n, MAX_KEYWORD_LENGTH),
        (lambda n: "path,caption,context\na.jpg,a," + "b" * (n - 1), MAX_CAPTION_LENGTH),
        (lambda n: "path,tag\n" + "a" * n + ",dog", label_file.MAX_NAME_LENGTH),
        (lambda n: json.dumps({"path": "a.jpg", "ref": "a" * n}), label_file.MAX_NAME_LENGTH),
        (lambda n: "path,tag,remark\na.jpg,dog," + "a" * n, 131_072),
        (lambda n: "path,tag\n" + "a.jpg,dog\n" * (n - 1), 6_000),
        (lambda n: '{"path": "a.jpg", "tag": "dog"}' * n, 6_000),
    ],
)
def test_labels_are_read_up_to_each_limit_and_refused_past_it(read, monkeypatch, labels, limit):
    monkeypatch.setattr(label_file, "MAX_ROWS", 6_000)
    at_limit = read(labels(limit))
    assert len(at_limit.rows + at_limit.missing) == 1
    with pytest.raises(ThemetagError, match=f"past the limit of {limit:,}"):
        read(labels(limit + 1))


def test_a_label_file_past_its_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "labels.csv").open("wb") as file:
        file.truncate(label_file.MAX_LABEL_BYTES + 1)
    with pytest.raises(ThemetagError, match="limit of 500 MB"):
        read_labels(tmp_path / "labels.csv")


def test_a_label_file_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(ThemetagError, match=r"gone\.csv.*No such file"):
        read_labels(tmp_path / "gone.csv")


def test_a_folder_of_keyworded_pictures_gives_their_keywords_not_folder_names(tmp_path):
    make_pictures(tmp_path, "2019/a.jpg", "2019/b.jpg")
    write_sidecar(tmp_path / "2019/a.jpg", [Tag("Rex", 1.0, "person"), Tag("dog", 0.9)])
    assert keywords(read_labels(tmp_path)) == {"a.jpg": ("Rex",)}


def test_without_keywords_each_folder_is_a_label(tmp_path):
    make_pictures(tmp_path, "train/polar bear/a.jpg", "train/båd/b.png", "cover.jpg", "@eaDir/c.jpg")
    labels = read_labels(tmp_path)
    assert keywords(labels) == {"a.jpg": ("polar bear",), "b.png": ("båd",)}
    assert "names of their folders" in labels.notes[0]


def test_a_folder_that_says_nothing_is_refused(tmp_path):
    make_pictures(tmp_path, "a.jpg")
    with pytest.raises(ThemetagError, match="no picture in it has keywords"):
        read_labels(tmp_path)


word = st.text('abøЖ犬1.,"/ ', min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@given(words=st.lists(word, min_size=2, max_size=5, unique=True), delimiter=st.sampled_from(",;\t|"))
def test_what_a_csv_writer_saves_comes_back(words, delimiter):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "labels.csv")
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = [
                ("path", "keywords", "caption"),
                ("a.jpg", ";".join(words), f'"{words[0]}" {delimiter} b'),
            ]
            csv.writer(file, delimiter=delimiter).writerows(rows)
        (row,) = read_labels(path).missing
    assert (row.keywords, row.captions) == (tuple(words), (" ".join(rows[1][2].split()),))


pieces = st.sampled_from(
    [*',;\t\r\n"[]{}:\\/~', "a.jpg", '"path"', '"tags"', "\\u0000", "\\ud800", "x" * 300]
)


@pytest.mark.parametrize("start", ["", "path,keywords\n", '{"tags": "a", "path": "', "a.jpg#0\t"])
@given(rest=st.lists(pieces, max_size=12), end=st.sampled_from(["", '"}', ",dog"]))
def test_any_text_gives_labels_or_a_refusal(start, rest, end):
    with tempfile.TemporaryDirectory() as folder, suppress(ThemetagError):
        path = Path(folder, "labels")
        path.write_text(start + "".join(rest) + end)
        assert read_labels(path).missing
