"""How each table was treated, in words that may be shared."""

from msgspec.structs import replace

from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.schema.dataset import Dataset, Table
from manikin.synthesis.linked.events import Events
from manikin.synthesis.linked.patients import NO_TABLE, Patients, treated_as
from manikin.synthesis.linked.real_events import RealEvents
from manikin.synthesis.linked.teaching import MOST_ROWS
from manikin.synthesis.table_fitting import value_protections
from manikin.synthesis.table_model import TableModel


def describe_events(real: RealEvents, table: Events, *, linked: bool) -> list[str]:
    if not table.strands:
        return [f"{real.name}: fewer than {MIN_PATIENTS} patients have rows, so it is left empty."]
    root = next(iter(real.world))
    owners = dict.fromkeys(strand.owner for strand in table.strands)
    parents = " or ".join("patient" if name == root else f"row of {name}" for name in owners)
    order = f", in the order of {real.time}" if real.time else ""
    said = [f"Rows are drawn for each {parents}{order}."]
    if real.long:
        said.append(
            f"Each {real.long.test} has its own scale and history of {real.long.values[0]}."
        )
    if real.lifted:
        said.append(f"The same on all of a patient's rows: {', '.join(real.lifted)}.")
    for above in dict.fromkeys(one.table for one in real.orders):
        orders = [one for one in real.orders if one.table == above]
        columns, bounds = (
            ", ".join(dict.fromkeys(names))
            for names in ([one.column for one in orders], [one.bound for one in orders])
        )
        where = f" of {above}" if above != NO_TABLE else ""
        said.append(f"The order of {columns} with {bounds}{where} is kept.")
    if len(real.rows) > MOST_ROWS:
        said.append(f"Each step was learned from at most {MOST_ROWS:,} rows, chosen at random.")
    codecs = [codec for strand in table.strands for one in strand.stages() for codec in one.codecs]
    own = {
        name: kind for name, kind in real.table.schema.columns.items() if name not in real.copies
    }
    schema = replace(real.table.schema, columns=own)
    said += value_protections(Table(real.table.frame, schema), codecs)
    return [f"{real.name}: {' '.join(said)}"] if linked else said


def describe_rest(
    dataset: Dataset, patients: Patients, root: TableModel, events: list[str]
) -> list[str]:
    counts = f"Numbers of rows that fewer than {MIN_PATIENTS} patients reach were cut."
    own = root.protections
    if patients.name != NO_TABLE:
        own = [" ".join([f"{patients.name}: one row a patient.", *own])]
    said = [*own, *events, counts]
    if dictionaries := treated_as(dataset, "dictionary"):
        said.append(
            "These describe no patient, so the rows that synthetic rows refer to are copied, with "
            f"identifiers replaced: {', '.join(dictionaries)}."
        )
    if left := [name for name, place in dataset.places.items() if place.treatment == "left out"]:
        said.append(f"Left out, and not copied: {', '.join(left)}.")
    return said
