import pytest

from manikin.deid.images.harmless import final_measurement, is_harmless


@pytest.mark.parametrize(
    "text",
    [
        "R", "LEFT", "AP Semi-Upright", "+ Asc Ao Diam 3.3 cm", "TIS0.4 MI 1.4", "65bpm", "C5-1",
        "W: 1500 L: -600", "12 x 8.5 mm", "2,4 cm²", "120 kV 250 mAs", "T2 FLAIR", "EF 55%",
        "DR 60", "RAO 30", "P Low", "Max 3 Min 2",
    ],
)  # fmt: skip
def test_markers_measurements_and_settings_stay(text):
    assert is_harmless(text)


@pytest.mark.parametrize(
    "text",
    [
        "SMITH", "R SMITH", "Smith 3.3 cm", "12/03/85", "12.03.1985", "12 03 85", "10:15", "1985",
        "943 476 591", "W4945", "MR 4471", "AP 123456", "093Y", "93 M", "[F]", "E1 6AN", "李明",
        "Иванов", "1234567 mm", "12-MAR", "CT 12 03 85", "L 1985 03 12", "AP 120.385",
        "DR RAO", "Dr. Low", "DR TSE", "MAX POWER", "MIN HU", "MA", "LOW, MAX 3 cm",
    ],
)  # fmt: skip
def test_anything_else_goes(text):
    assert not is_harmless(text)


def test_only_a_whole_measurement_is_split_from_its_label():
    assert final_measurement("Unheard of: 1.06 cm") == 12
    assert final_measurement("Smith 12/03/85 cm") is None
    assert final_measurement("3 cm Smith") is None
