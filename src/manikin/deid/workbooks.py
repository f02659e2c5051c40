"""Each sheet of a workbook is cleaned as a table of its own, and they leave as one workbook."""

import re

from manikin.deid.file_names import is_telling
from manikin.deid.intake import Item, Tab
from manikin.deid.patients import Patients
from manikin.files.formats import ENDINGS, ending_of
from manikin.runtime.errors import ManikinError

_PLAIN_TITLE = re.compile(r"\w[\w &()-]{0,30}")


def split_workbook(item: Item) -> list[Item]:
    """An item for each sheet that shows cells. Any other file comes back as it is."""
    found = ENDINGS.get(ending_of(item.path)) if item.path else None
    if found not in ("xlsx", "xls"):
        return [item]
    from manikin.files.workbooks import cell_sheets, opened_workbook

    try:
        with opened_workbook(item.content(), found) as book:
            filled = {
                Tab(place + 1, sheet.name): sheet.visible == "visible"
                for place, sheet in cell_sheets(book)
                if sheet.height
            }
    except ManikinError:  # reading it as a table gives the cause
        return [item]
    items = [Item(item.path, item.relative, tab=tab) for tab, shown in filled.items() if shown]
    hidden = [str(tab.number) for tab, shown in filled.items() if not shown]
    if items and hidden:
        items[0].notes.append(f"Hidden sheets were left out: {', '.join(hidden)}.")
    return items or [item]


def released_title(tab: Tab, patients: Patients) -> str:
    """A sheet may be named after a patient."""
    is_plain = _PLAIN_TITLE.fullmatch(tab.title) and not is_telling(tab.title, patients)
    return tab.title if is_plain else f"Sheet{tab.number}"
