import codecs
import csv
import gzip
import io
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from manikin.files.reading import read_table
from manikin.files.tidying import may_be_untidy, tidy

NAMES = ["name", "age", "weight", "ward"]
ROWS = [
    ("José Núñez", "34", "70.5", "East, upper"),
    ("Ann Lee", "55", "NA", "None"),
    ("Bo Chan", "61", "-3.5", None),
    ("Cy Dunn", "29", "66.0", 'the "new" wing'),
    ("Di Egan", "47", "59.1", "West"),
    ("Ed Fox", "72", "91.3", "West"),
]
QUICK = settings(
    derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)


def spelt(rows=(NAMES, *ROWS), **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


CLEAN = spelt()
HEADER, BODY = CLEAN.split("\n", 1)
DIALECTS = {
    "plain": CLEAN.encode(),
    "semicolons": spelt(delimiter=";").encode(),
    "tabs": spelt(delimiter="\t").encode(),
    "bars": spelt(delimiter="|").encode(),
    "windows": spelt(lineterminator="\r\n").encode("cp1252"),
    "old mac": spelt(lineterminator="\r").encode(),
    "marked": CLEAN.encode("utf-8-sig"),
    "utf-16": spelt(delimiter="\t").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "all quoted": spelt(quoting=csv.QUOTE_ALL).encode(),
    "single quotes": spelt(quoting=csv.QUOTE_ALL, quotechar="'").encode(),
    "announced": ("sep=;\n" + spelt(delimiter=";")).encode(),
    "pandas": spelt([["", *NAMES], *([n, *row] for n, row in enumerate(ROWS))]).encode(),
    "short header": spelt([NAMES, *([n, *row] for n, row in enumerate(ROWS, 1))]).encode(),
}
UNTIDY = {
    "title": "Ward list of Dr Quill\n\n" + CLEAN,
    "padded title": "Dr Quill,,,\nExported,2024-01-31,,\n,,,\n" + CLEAN,
    "comments": "# Exported by Quill, on Monday, at noon\n" + CLEAN,
    "groups": "Person,,Stay,\n" + CLEAN,
    "units": f"{HEADER}\n,years,kg,\n{BODY}",
    "blank rows": "\n\n" + CLEAN.replace("Ann", "\n  \n,,,\nAnn") + ",,,\n\n",
    "empty columns": "," + CLEAN.replace("\n", ",,\n,")[:-1],
    "rows end in a separator": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "header ends in a separator": HEADER + ",\n" + BODY,
    "padding": spelt([[f" {cell or ''}\u00a0" for cell in row] for row in (NAMES, *ROWS)]),
    "space after separator": CLEAN.replace(",", ", ").replace(",  upper", ", upper"),
    "line break after a value": CLEAN.replace("Ann Lee", '"Ann Lee\n"'),
    "no-break space": CLEAN.replace("Ann Lee", "Ann\u00a0Lee"),
    "loose accents": CLEAN.replace("é", "e\u0301"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("West\nEd", "West\rEd"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN[:-1],
    "end of file mark": CLEAN + "\x1a",
    "total": CLEAN + "Total,298,287.4,\n",
    "row count": CLEAN + "\n(6 rows affected)\n",
    "joined exports": CLEAN.replace("Cy Dunn", HEADER + "\nCy Dunn"),
    "bare quotes": CLEAN.replace('"the ""new"" wing"', 'the "new" wing'),
    "backslashes": CLEAN.replace('""new""', r"\"new\""),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_is_read_and_written_back_to_the_byte(dialect, read, write):
    source = read(DIALECTS[dialect])
    assert (source.frame.columns, source.frame.rows()) == (NAMES, ROWS)
    assert write(source).read_bytes() == DIALECTS[dialect]


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_file_gives_the_clean_table(form, read):
    source = read(UNTIDY[form])
    assert (source.frame.columns, source.frame.rows()) == (NAMES, ROWS)
    assert "Quill" not in repr((source.storage, source.notes, source.hints))


@pytest.mark.parametrize(
    "text",
    [
        '"","sex","age"\n"1","F",34\n"2",NA,NA\n"3","M ""x""",51\n',
        '"sex" "age"\n"1" "F" 34\n"2" "M" 40\n"3" "not known" 51\n',
        "weight\n70,5\n81\n66,25\n",
        'age\n34\n""\n51\n',
        "63.0,1,?\n67.0,0,2\n41.0,1,3\n",
        ",age\nP1,34\nP2,40\n",
    ],
)
def test_special_layouts_are_written_back_to_the_byte(text, read, write):
    source = read(text, "table.txt")
    assert source.frame.height in (2, 3)
    assert write(source).read_text() == text


def test_row_numbers_are_counted_afresh(read, write):
    source = read(",age\n907,34\n12,40\n455,51\n")
    assert write(source).read_text() == ",age\n1,34\n2,40\n3,51\n"


@pytest.mark.parametrize(
    "first",
    [
        "Quill,F,34,2020-01-31",
        "O'Quill-Marsh,X,NA,2020-01-31",
        "Quill,F,refused,2020-01-31",
        "Quill,,,2020-01-31",
    ],
)
def test_a_patient_never_names_the_columns(first, read):
    names = ["Lee", "Chan", "Dunn", "Egan", "Fox", "Gray"]
    rows = [f"{name},{'FM'[n % 2]},{40 + n},2021-02-1{n}" for n, name in enumerate(names)]
    source = read("\n".join([first, *rows]))
    assert source.frame.columns == ["column_1", "column_2", "column_3", "column_4"]
    assert source.frame.height == 7
    assert "Quill" not in repr((source.storage, source.notes))


@pytest.mark.parametrize(
    "text",
    [
        "Ann Quill,Leeds\nBo Chan,York\nCy Dunn,Hull\n",
        "Quill,1,2,3\nChan,2,2,1\nDunn,3,1,1\n",
    ],
)
def test_in_doubt_the_first_row_is_data(text, read):
    assert read(text).frame.height == 3


@pytest.mark.parametrize(
    "text",
    [
        "id,2019,2020,2021\n1,5,6,7\n2,2020,3,4\n",
        "0,1,2\n1.5,0,3\n2.5,1,2\n",
        "patient,250,401,428\nA1,0,1,0\nA2,1,0,0\n",
        "Name,City\nAnn Lee,Leeds\nBo Chan,York\n",
        "smoker,age,bmi\nsmoker,34,21.5\nnever,50,30.1\n",
        "Größe,Gewicht\n170,80\n165,60\n",
        "x,y\nred,cat\nblue,dog\n",
    ],
)
def test_unusual_headers_are_still_headers(text, read):
    assert read(text).frame.columns == text.split("\n")[0].split(",")


@pytest.mark.parametrize(
    "top",
    [
        "Study,Heart\nExported by,Quill\n\n",
        "Exported,2024-01-31\nBy,Quill\n",
        "Study,Heart,Quill\n\n",
        "Study,Heart\nBy,Quill\n",
    ],
)
def test_details_of_the_export_are_no_header_even_over_few_columns(top, read):
    source = read(top + "id,age,hb\n" + "".join(f"{n},{n}0,7.5\n" for n in range(1, 9)))
    assert (source.frame.columns, source.frame.height) == (["id", "age", "hb"], 8)


def test_sparse_rows_at_either_end_are_data(read):
    rows = ["1,,,,", *(f"{n},F,{n}0,7.5,ok" for n in range(2, 9)), "9,,,,"]
    assert read("\n".join(["id,sex,age,hb,note", *rows])).frame.height == 9


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("a;b\n1.234;70,5\n2.500;80,25\n", ","),
        ("a;b\n1,234;70.5\n2,500;80.25\n", "."),
        ('a,b\n"1,234",1\n"2,500",2\n', "."),
        ("a;b\n1.234;1\n2.500;2\n", None),
    ],
)
def test_the_decimal_mark_is_hinted_only_where_the_file_settles_it(text, mark, read):
    hint = read(text).hints.get("a")
    assert (hint and hint.decimal_mark) == mark


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (codecs.BOM_UTF8, "empty"),
        (",,\n,,\n", "empty"),
        ("age,sex\n", "no rows"),
        ("age,sex\n,\n", "no rows"),
        ("age,sex,age \n1,F,2\n", "'age' is used more than once"),
        (CLEAN.replace("Ann Lee", "Quill, Ann"), "Line 3 has 5 cells"),
        (CLEAN.replace("Ann Lee,55,", "Quill,"), "Line 3 has 3 cells"),
        (CLEAN + "Quill,3", "Line 8 has 2 cells"),
        (CLEAN.replace("Ann Lee,55,NA,None", "Ann Quill"), "Line 3 has 1 cell"),
        (CLEAN + 'Quill,3,4,"open\nFox,4,5,West\n', "line 8 is never closed"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (bytes(range(256)) * 9, "not text"),
        ("<html><table>", "HTML"),
        (b"PK\x03\x04Quill", "Rename it to .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 35 else "",
)
def test_a_bad_file_gets_one_line_that_quotes_no_cell(content, words, refusal):
    message = refusal(content)
    assert words in message
    assert "Quill" not in message


def test_an_encoding_can_be_named(read, write, refusal):
    content = "name,age\n山田,34\n佐藤,50\n".encode("cp932")
    source = read(content, encoding="cp932")
    assert source.frame["name"].to_list() == ["山田", "佐藤"]
    assert write(source).read_bytes() == content
    assert "--encoding" in refusal(content, encoding="utf-8")
    assert "no encoding" in refusal(content, encoding="klingon")


def test_a_letter_that_the_encoding_lacks_turns_the_file_to_utf8(read, write):
    rows = [*ROWS, ("Łukasz", "1", "2", "x")]
    path = write(read(DIALECTS["windows"]), rows=rows)
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert read_table(path).frame.rows() == rows


def test_gzip_has_no_time_or_name_in_it(read, write):
    source = read(gzip.compress(CLEAN.encode()), "TABLE.CSV.GZ")
    packed = write(source).read_bytes()
    assert source.storage.suffix == ".csv.gz"
    assert packed[3:8] == bytes(5)
    assert gzip.decompress(packed).decode() == CLEAN


def test_the_ending_picks_the_separator(read, write):
    assert write(read(CLEAN), ".tsv").read_text() == spelt(delimiter="\t")
    assert write(read(DIALECTS["tabs"], "table.tsv"), ".csv").read_text() == CLEAN


def test_no_rows_still_give_a_header(read, write):
    assert write(read(CLEAN), rows=[]).read_text() == HEADER + "\n"


CELLS = st.text(st.sampled_from("ab1 ,;\"'\n\t=-+.é\u0301\u00a0"), max_size=5)


@QUICK
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_the_quick_look_misses_no_untidy_cell(rows, separator):
    frame = pl.DataFrame(rows, ["a", "b"], orient="row").select(pl.all().replace("", None))
    data = frame.write_csv(separator=separator).encode()
    broken = data.count(b"\n") > len(rows) + 1
    assert broken or may_be_untidy(data, separator) or tidy(frame).equals(frame)


@QUICK
@given(st.lists(CELLS, min_size=1, max_size=4), st.sampled_from(sorted(DIALECTS)))
def test_what_is_written_reads_back(read, write, cells, dialect):
    cells = tidy(pl.DataFrame({"cell": cells}))["cell"].str.strip_chars_start("' \t\n")
    rows = [*ROWS, *(("Al Gray", "40", "1.5", cell or None) for cell in cells)]
    path = write(read(DIALECTS[dialect]), rows=rows)
    assert read_table(path).frame.rows() == tidy(pl.DataFrame(rows, orient="row")).rows()


def test_a_plain_file_needs_no_other_reader(tmp_path):
    (tmp_path / "table.csv").write_text(CLEAN, encoding="utf-8")
    script = (
        "import sys; from manikin.files.reading import read_table; read_table('table.csv');"
        "print({'charset_normalizer', 'fastexcel', 'pyreadstat', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"set()"
