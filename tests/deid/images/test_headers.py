import io
import logging
import warnings
from datetime import date

import numpy as np
import pydicom
import pytest
from pydicom import Dataset
from pydicom.datadict import DicomDictionary
from scans import KEY, as_bytes, clean, read, scan

from manikin.deid.identity import Identity
from manikin.deid.images import headers
from manikin.deid.images.cleaning import header_identifiers
from manikin.deid.images.formats import image_suffix
from manikin.deid.images.profile import ACTIONS
from manikin.deid.key import Key
from manikin.deid.spans import Known

PLANTED = {
    **dict.fromkeys(["AE", "CS", "LO", "LT", "PN", "SH", "ST", "UC", "UR", "UT"], "PLANTED"),
    **{"DA": "19870623", "DT": "19870623141516", "TM": "141516", "AS": "093Y"},
    **{"UI": "1.2.99.77665544", "DS": "77665544", "IS": "77665544"},
    **dict.fromkeys(["OB", "UN"], b"PLANTED."),
}
BLANK = np.zeros((8, 8), np.uint8)


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return dataset


def plant(dataset):
    for tag in ACTIONS.keys() & DicomDictionary.keys():
        kind = DicomDictionary[tag][0]
        if kind == "SQ":
            inner = item(CodeMeaning="PLANTED", TextValue="PLANTED")
            is_kept = ACTIONS[tag] == "remap"
            dataset.add_new(
                tag, kind, [item(ReferencedSOPInstanceUID=PLANTED["UI"]) if is_kept else inner]
            )
        elif kind in PLANTED and tag >> 16 > 2:
            dataset.add_new(tag, kind, PLANTED[kind])
    dataset.private_block(0x0011, "PLANTED", create=True).add_new(1, "LO", "PLANTED")
    dataset.add_new(0x60003000, "OW", b"PLANTED.")
    dataset.add_new(0x60020022, "LO", "PLANTED")
    dataset.add_new(0x50003000, "OW", b"PLANTED.")
    dataset.add_new(0x00189FFE, "LO", "PLANTED")  # in no dictionary
    dataset.update(
        {"EvaluatorName": "PLANTED", "RetrieveURL": "PLANTED", "SegmentDescription": "PLANTED"}
    )
    return dataset


def test_no_planted_value_survives_at_any_depth():
    dataset = plant(scan(BLANK))
    dataset.SharedFunctionalGroupsSequence = [item(FrameContentSequence=[plant(Dataset())])]
    dataset.SharedFunctionalGroupsSequence[0].add_new("PixelData", "OW", b"PLANTED.")
    dataset.preamble = b"PLANTED." * 16
    dataset.file_meta.SourceApplicationEntityTitle = "PLANTED"
    dataset.PixelData += b"PLANTED."
    data = as_bytes(dataset)
    assert data.count(b"PLANTED") > 600

    result = clean(data)

    for value in (b"PLANTED", b"19870623", b"141516", b"093Y", b"77665544"):
        assert value not in result.data
    with pydicom.config.strict_reading():
        assert len(list(read(result.data).iterall())) > 400  # each is checked as it is read


def test_patient_dates_and_uids_stay_linked():
    first = scan(StudyDate="20200301", AccessionNumber="A77123", StudyInstanceUID="1.2.3.9")
    second = scan(
        AcquisitionDateTime="20200311101500", StudyInstanceUID="1.2.3.9", SOPInstanceUID="1.2.3.5"
    )
    second.SourceImageSequence = [
        item(ReferencedSOPClassUID=first.SOPClassUID, ReferencedSOPInstanceUID=first.SOPInstanceUID)
    ]
    one, two = (read(clean(as_bytes(dataset)).data) for dataset in (first, second))

    assert one.PatientID == two.PatientID == KEY.pseudonym("H4417920")
    assert (one.PatientName, one.AccessionNumber) == ("Other^Name", KEY.pseudonym("A77123"))
    move = Identity(KEY, "H4417920").move
    assert one.StudyDate == f"{move(date(2020, 3, 1)):%Y%m%d}"
    assert two.AcquisitionDateTime == f"{move(date(2020, 3, 11)):%Y%m%d}"
    assert one.StudyInstanceUID == two.StudyInstanceUID != "1.2.3.9"
    assert one.SOPInstanceUID.is_valid
    assert one.file_meta.MediaStorageSOPInstanceUID == one.SOPInstanceUID != two.SOPInstanceUID
    assert two.SourceImageSequence[0].ReferencedSOPInstanceUID == one.SOPInstanceUID
    assert two.SourceImageSequence[0].ReferencedSOPClassUID == first.SOPClassUID
    other = read(clean(as_bytes(first), key=Key(b"another key, also for tests")).data)
    assert other.SOPInstanceUID != one.SOPInstanceUID


def test_technical_values_stay_unless_they_repeat_an_identifier():
    dataset = scan(BLANK, Manufacturer="Müller", SpecificCharacterSet="ISO_IR 100", KVP="120")
    dataset.update({"ConvolutionKernel": "for OKONKWO", "SoftwareVersions": ["v2", "h-4417920"]})
    dataset.FilterType = "Lindqvist"
    result = read(clean(as_bytes(dataset), [Known("name", "Astrid Lindqvist")]).data)
    assert (result.Manufacturer, result.KVP, result.PatientIdentityRemoved) == (
        "Müller",
        120,
        "YES",
    )
    assert result.ConvolutionKernel == result.FilterType == "REMOVED"
    assert result.SoftwareVersions == ["v2", "REMOVED"]


def test_header_gives_its_identifiers():
    dataset = scan(PatientBirthDate="19500228", ReferringPhysicianName="Adeyemi^Tunde^^Dr")
    dataset.update(
        {"OperatorsName": "Anonymous", "OtherPatientIDsSequence": [item(PatientID="X99812")]}
    )
    number, known = header_identifiers(as_bytes(dataset))
    assert number == "H4417920"
    assert known[0] == Known("name", "Marguerite Okonkwo")
    others = {"H4417920", "1950-02-28", "X99812", "Tunde Adeyemi"}
    assert {one.value for one in known[1:]} == others
    assert header_identifiers(b"\0" * 128 + b"DICM" + b"\xff" * 40) == ("", ())


@pytest.mark.parametrize(("implicit", "little"), [(True, True), (False, True), (False, False)])
def test_a_file_without_preamble_is_read(implicit, little):
    pixels = np.full((8, 8), 0x0102, np.uint16)
    dataset = scan(pixels, bits=16, PixelData=b"")
    dataset.PixelData = pixels.astype("<u2" if little else ">u2").tobytes()
    del dataset.file_meta
    written = io.BytesIO()
    pydicom.dcmwrite(written, dataset, implicit_vr=implicit, little_endian=little)
    assert image_suffix(written.getvalue()) == ".dcm"
    assert np.array_equal(read(clean(written.getvalue()).data).pixel_array, pixels)


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"SOPClassUID": pydicom.uid.EncapsulatedPDFStorage}, "PDF"),
        ({"SOPClassUID": pydicom.uid.BasicTextSRStorage}, "structured report"),
        ({"RecognizableVisualFeatures": "YES"}, "recognised"),
        ({"Rows": 60000, "Columns": 60000, "BitsAllocated": 8, "PixelData": b"12"}, "limit"),
    ],
)
def test_what_cannot_be_cleaned_is_withheld(attributes, reason):
    result = clean(as_bytes(scan(**attributes)))
    assert result.data is None
    assert reason in result.reason


def test_a_deflated_file_is_measured_before_it_is_unpacked(monkeypatch):
    dataset = scan(np.zeros((64, 64), np.uint8))
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    assert clean(as_bytes(dataset)).data
    monkeypatch.setattr(headers, "MOST_PIXELS", 1000)
    assert "limit" in clean(as_bytes(dataset)).reason


def test_a_faulty_value_reaches_no_log_or_warning(caplog):
    data = as_bytes(scan(StudyInstanceUID="1.2.3.456789")).replace(b"1.2.3.456789", b"Okonkwo 1950")
    caplog.set_level(logging.DEBUG)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        result = clean(data)
    assert b"Okonkwo" not in result.data
    assert "Okonkwo" not in caplog.text + "".join(str(warning.message) for warning in warned)


def test_prose_in_an_unlisted_attribute_goes_through_the_text_engine():
    dataset = scan(
        ProcedureCodeSequence=[item(CodeMeaning=text) for text in ("CT chest", "Ring Ann")]
    )
    result = clean(as_bytes(dataset), find=lambda text, _: ["a span"] * ("Ann" in text))
    assert [code.CodeMeaning for code in read(result.data).ProcedureCodeSequence] == [
        "CT chest",
        "REMOVED",
    ]


def test_a_date_that_others_know_does_not_show_the_shift():
    dataset = scan(StudyDate="19000101", ContentDate="19700101", ContextGroupVersion="20020904")
    result = read(clean(as_bytes(dataset)).data)
    assert result.StudyDate == result.ContentDate == result.ContextGroupVersion == "19000101"
