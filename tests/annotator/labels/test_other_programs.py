"""Labels as spreadsheets, labelling tools and public data sets keep them."""

import csv
import json
import zipfile
from io import StringIO

import pytest

from annotator.errors import ThemetagError
from annotator.labels import read_labels
from annotator.words.vocabulary import Entry, read_vocabulary
from tests.annotator.labels.test_label_file import keywords, make_pictures

EXPECTED = {"a.jpg": ("otter", "kayak"), "b c.jpg": ("kayak",)}


@pytest.fixture
def write(tmp_path):
    def write(files, pictures=("images/a.jpg", "images/b c.jpg")):
        make_pictures(tmp_path, *pictures)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / next(iter(files), "")

    return write


def workbook(path, *sheets):
    """Each sheet maps cells, such as A1, to text or a number."""
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def related(*links):
        entries = (
            f'<Relationship Id="{i}" Type="{relations}/{kind}" Target="{to}"/>' for i, kind, to in links
        )
        return f"<Relationships>{''.join(entries)}</Relationships>"

    numbers = range(1, len(sheets) + 1)
    listed = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="s{n}"/>' for n in numbers)
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("_rels/.rels", related(("w", "officeDocument", "xl/workbook.xml")))
        file.writestr(
            "xl/workbook.xml", f'<workbook {main} xmlns:r="{relations}"><sheets>{listed}</sheets></workbook>'
        )
        links = ((f"s{n}", "worksheet", f"worksheets/{n}.xml") for n in numbers)
        file.writestr("xl/_rels/workbook.xml.rels", related(*links))
        for number, cells in zip(numbers, sheets, strict=True):
            rows = "".join(f"<row>{cell(*each)}</row>" for each in cells.items())
            file.writestr(
                f"xl/worksheets/{number}.xml", f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>"
            )
    return path


def test_a_workbook_is_read_from_the_sheets_that_have_a_header(write):
    table = {
        "A1": "Survey",
        "B3": "File",
        "C3": "Tags",
        "B4": "images/a.jpg",
        "C4": 2019,
        "B5": "x.jpg",
        "C5": "b",
    }
    labels = read_labels(workbook(write({}) / "labels.xlsx", {"A1": "Notes"}, table))
    assert keywords(labels) == {"a.jpg": ("2019",)}
    assert [row.row for row in labels.missing] == [5]


def test_a_damaged_or_endless_workbook_is_refused(tmp_path):
    with pytest.raises(ThemetagError, match="50,000,000 cells"):
        read_labels(path := workbook(tmp_path / "a.xlsx", {"A1": "path", "XFD1048576": 1}))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ThemetagError, match="not a workbook"):
        read_labels(path)


@pytest.mark.parametrize(
    "text",
    [
        "filename, otter, kayak, Unlabeled\na.jpg, 1, 1, 0\nb c.jpg, 0, 1, 1",
        "id;Photo;otter;kayak;remark\n0;a.jpg;x;X;fine\n1;b c.jpg;;x;",
        "image_id,otter,kayak\na,TRUE,1.0\nb c,-1,yes",
        "filename,width,class\na.jpg,4,otter\na.jpg,4,kayak\nb c.jpg,4,kayak",
    ],
)
def test_a_word_may_have_a_column_or_a_row_of_its_own(write, text):
    assert keywords(read_labels(write({"labels.csv": text}))) == EXPECTED


def test_a_flag_beside_keywords_is_no_word_and_other_columns_alone_are_refused(write):
    assert keywords(read_labels(write({"a.csv": "path,tags,done\na.jpg,otter,1"}))) == {"a.jpg": ("otter",)}
    with pytest.raises(ThemetagError, match="no header"):
        read_labels(write({"a.csv": "path,size\na.jpg,12"}))


UPLOADS = ("/data/upload/1/0a1b2c30-a.jpg", "/data/upload/1/ffb2c301-b_c.jpg")
BOXES = [{"x": 1.5, "rectanglelabels": ["otter"]}, {"x": 2, "rectanglelabels": ["kayak"]}]


def task(path, *values):
    skipped = {"was_cancelled": True, "result": [{"value": {"choices": ["cat"]}}]}
    done = {"result": [{"value": value} for value in values]}
    return {"data": {"scan": path}, "annotations": [done, skipped], "predictions": [skipped]}


def as_csv(*rows):
    csv.writer(text := StringIO()).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([task(UPLOADS[0], *BOXES), task(UPLOADS[1], {"taxonomy": [["boat", "kayak"]]})]),
        json.dumps([{"image": UPLOADS[0], "label": BOXES}, {"image": UPLOADS[1], "label": "kayak"}]),
        as_csv(
            ("annotation_id", "annotator", "thing", "id", "image"),
            (1, 1, json.dumps({"choices": ["otter", "kayak"]}), 1, UPLOADS[0]),
            (2, 1, "kayak", 2, "/data/local-files/?d=images/b%20c.jpg"),
        ),
        "annotation_id,annotator,label,choice,site,image\n1,1,otter,kayak,x,a.jpg\n2,1,,kayak,x,b c.jpg",
    ],
    ids=["JSON", "JSON-MIN", "CSV", "CSV with the task's data"],
)
def test_label_studios_exports_give_peoples_answers(write, text):
    assert keywords(read_labels(write({"export": text}))) == EXPECTED


@pytest.mark.parametrize(
    "start",
    [
        "/Users/anna/images/",
        "/Volumes/Card/",
        r"\\nas\photos\Images" + "\\",
        "file:///C:/images/",
        "~/x/images/",
    ],
)
def test_a_path_from_another_computer_finds_its_picture(write, start):
    assert keywords(read_labels(write({"a.csv": f"path,tags\n{start}a.jpg,otter"}))) == {"a.jpg": ("otter",)}


def test_two_pictures_of_one_name_do_not_share_their_words(write, tmp_path):
    rows = f"/Users/anna/images/a.jpg,otter\n/Users/anna/2020/a.jpg,cat\n{tmp_path}/b c.jpg,gone"
    labels = read_labels(write({"a.csv": f"path,tags\n{rows}"}))
    assert (keywords(labels), len(labels.missing)) == ({"a.jpg": ("otter",)}, 2)


def voc(*names):
    objects = (f"<object><name>{name}</name><part><name>head</name></part></object>" for name in names)
    return f"<annotation>{''.join(objects)}</annotation>"


BOX = " 0.5 0.5 0.1 0.1\n"
SPLITS = ("train/a.jpg", "val/b c.jpg")


@pytest.mark.parametrize(
    ("pictures", "files"),
    [
        (
            SPLITS,
            {
                "train/metadata.jsonl": '{"file_name": "a.jpg", "objects": {"category": ["otter", "kayak"]}}',
                "val/metadata.csv": "file_name,label\nb c.jpg,kayak",
            },
        ),
        (
            SPLITS,
            {
                "README.md": "---\nfeatures:\n- class_label:\n    names: [kayak, otter]\n---\nA set",
                "metadata.csv": 'file_name,label\ntrain/a.jpg,"[1, 0]"\nval/b c.jpg,0',
            },
        ),
        (SPLITS, {"train.csv": "image,labels\na.jpg,otter;kayak", "val.csv": "image,labels\nb c.jpg,kayak"}),
        (
            ("JPEGImages/a.jpg", "JPEGImages/b c.jpg"),
            {"Annotations/a.xml": voc("otter", "kayak"), "Annotations/b c.xml": voc("kayak")},
        ),
        (
            ("images/train/a.jpg", "val/images/b c.jpg"),
            {
                "data.yaml": "names: [kayak, otter]",
                "labels/train/a.txt": f"1{BOX}0{BOX}",
                "val/labels/b c.txt": f"0{BOX}",
            },
        ),
        (
            ("a.jpg", "b c.jpg"),
            {"classes.txt": "otter\nkayak\n", "a.txt": f"0{BOX}1{BOX}", "b c.txt": f"1{BOX}"},
        ),
    ],
    ids=["Hugging Face", "numbered", "tables", "VOC", "YOLO", "LabelImg"],
)
def test_a_data_sets_folder_gives_its_real_labels(write, tmp_path, pictures, files):
    write(files, pictures)
    assert keywords(read_labels(tmp_path)) == EXPECTED


@pytest.mark.parametrize(
    ("pictures", "files", "cause"),
    [
        (SPLITS, {}, "laid out as a data set"),
        (("coco/train2017/a.jpg", "coco/val2017/b.jpg"), {}, "laid out as a data set"),
        (("JPEGImages/a.jpg",), {}, "laid out as a data set"),
        (("images/a.jpg",), {"labels/a.txt": f"3{BOX}"}, "class 3"),
        (SPLITS, {"metadata.csv": "file_name,size\ntrain/a.jpg,9"}, r"metadata\.csv: no header"),
        ((), {"data/train-00000.parquet": "PAR1"}, "packed"),
    ],
)
def test_a_data_set_without_labels_is_refused(write, tmp_path, pictures, files, cause):
    write(files, pictures)
    with pytest.raises(ThemetagError, match=cause):
        read_labels(tmp_path)


def test_stray_files_do_not_make_a_data_set(write, tmp_path):
    write(
        {"metadata.csv": "a,b", "cat/a.xml": "<clip", "dog/b.txt": "3 dogs on a big beach"},
        ["cat/a.jpg", "dog/b.jpg"],
    )
    assert keywords(read_labels(tmp_path)) == {"a.jpg": ("cat",), "b.jpg": ("dog",)}


def test_a_label_may_lie_above_a_structural_folder_and_a_train_may_be_a_vehicle(write):
    folder = write({}, ["train/train/a.jpg", "train/bus/b.jpg", "more/ship/images/c.jpg", "test/d.jpg"])
    assert keywords(read_labels(folder)) == {"a.jpg": ("train",), "b.jpg": ("bus",), "c.jpg": ("ship",)}


TREE = (
    "[Nature]\n\tbird\n\t\t{fowl}\n\t\t[Waders]\n\t\t\theron\n\t\t\t\t{crane}\n\t\t\t\theron\ncrane\nE=mc2\n"
)
ENTRIES = (Entry("bird", ("fowl",)), Entry("heron", (), ("bird",)), Entry("crane"), Entry("E=mc2"))


@pytest.mark.parametrize("options", ["", "Y,Y,Y,N,"])
def test_lightrooms_keyword_list_is_a_word_list(write, options):
    header = "Include On Export,Export Containing Keywords,Export Synonyms,Person Type Keyword,\n" * bool(
        options
    )
    text = header + "".join(options + line for line in TREE.splitlines(keepends=True))
    assert read_vocabulary(write({"keywords.txt": text})).entries == ENTRIES


def test_a_workbook_is_a_word_list_with_a_column_for_each_level(tmp_path):
    path = workbook(tmp_path / "words.xlsx", {"A1": "bird", "B2": "heron", "A3": 2019})
    assert read_vocabulary(path).entries == (Entry("bird"), Entry("heron", (), ("bird",)), Entry("2019"))
