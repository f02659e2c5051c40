"""`manikin fhir`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("fhir", short_help="Write tables as FHIR R4 resources.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PLACE)
@flags.output("DIR", "The folder for the NDJSON files.")
@click.option(
    "--mapping",
    type=flags.EXISTING_PATH,
    metavar="FILE",
    help="Which columns fill which fields. OMOP tables need none.",
)
@click.option("--zone", default="UTC", metavar="NAME", help="Of the times of day. Default: UTC.")
def command(source: Path | str, output: Path, **settings: Any) -> None:
    """Write INPUT as Patient, Encounter, Condition, Observation and MedicationRequest.

    It changes the format and protects nothing, so give it synthetic or de-identified tables.

    \b
    Examples:
      manikin fhir out/release -o fhir
      manikin fhir synthetic.csv -o fhir --mapping fhir.toml --zone Europe/London
    """
    from manikin.api.fhir import export_fhir
    from manikin.runtime.wording import counted

    for resource, (written, lost) in export_fhir(source, output, **settings).items():
        click.echo(
            f"{resource}: {written:,}"
            + f" ({counted(lost, 'row')} had no known patient)" * bool(lost)
        )
    click.echo(f"Wrote {output}.")
