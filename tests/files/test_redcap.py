import pytest

HEADINGS = (
    'Variable / Field Name,Form Name,Field Type,Field Label,"Choices, Calculations, OR Slider '
    'Labels",Text Validation Type OR Show Slider Number,Identifier?\n'
)
API_HEADINGS = (
    "field_name,form_name,field_type,field_label,select_choices_or_calculations,"
    "text_validation_type_or_show_slider_number,identifier\n"
)
FIELDS = """record,intake,text,Record,,,
nick,intake,text,Known as,,,y
seen,intake,text,<b>Seen</b> on,,date_dmy,
kg,intake,text,Weight,,number_1dp_comma_decimal,
arm,intake,radio,Arm,"1, Drug, high | 2, Placebo",,
meds,intake,checkbox,Takes,"A, Aspirin | -1, None",,
story,intake,notes,History,,,
"""
EXPORT = """record,nick,seen,kg,arm,meds___a,meds____1,story,intake_complete,extra
1,Al,2024-01-31,"70,5",1,0,1,Well,2,x
2,Bo,2024-02-01,"80,5",2,1,0,Ill,2,y
"""


@pytest.mark.parametrize("headings", [HEADINGS, API_HEADINGS], ids=["website", "api"])
def test_the_dictionary_beside_an_export_declares_its_columns(headings, read, tmp_path):
    (tmp_path / "Trial_DataDictionary_2024-03-01.csv").write_text(headings + FIELDS)
    hints = read(EXPORT).hints
    assert [hint.declared for hint in hints.values()] == [
        *("identifier", "identifier", "date", "number", "category", "category", "category"),
        *("free text", "category", None),
    ]
    assert (hints["arm"].levels, hints["meds___a"].levels) == (("1", "2"), ("0", "1"))
    assert (hints["seen"].label, hints["kg"].decimal_mark) == ("Seen on", ",")


def test_an_export_of_labels_is_matched_by_them(read, tmp_path):
    (path := tmp_path / "fields.csv").write_text(HEADINGS + FIELDS)
    export = "Record,Known as,Arm,Takes (choice=None)\n1,Al,Placebo,Checked\n2,Bo,Placebo,Checked\n"
    hints = read(export, dictionary=path).hints
    assert hints["Known as"].declared == "identifier"
    assert hints["Arm"].levels == ("Drug, high", "Placebo")


def test_another_tables_dictionary_is_ignored_unless_it_was_given(read, refusal, tmp_path):
    (path := tmp_path / "dictionary.csv").write_text(HEADINGS + FIELDS)
    other = "record,age,sex\n1,34,F\n2,50,M\n"
    assert read(other).hints["record"].declared is None
    assert "only 1 of the 3 columns" in refusal(other, dictionary=path)
    assert "has no column" in refusal(other, dictionary=tmp_path / "table.csv")
