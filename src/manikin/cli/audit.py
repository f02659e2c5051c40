"""`manikin audit`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags

ROLES = (
    "target",
    "sensitive",
    "time",
    "event",
    "keys",
    "covariates",
    "protected",
    "explained_by",
    "reference",
    "favourable",
)


def judging(command: flags.Command) -> flags.Command:
    """Gives `policy`, `purpose`, `pdf`, and each of ROLES."""
    return flags.together(
        click.option(
            "--policy",
            default="partner",
            metavar="NAME",
            help="The privacy limits: public, partner (the default), internal, or a TOML file.",
        ),
        flags.purpose,
        flags.aiming,
        click.option(
            "--reference",
            multiple=True,
            metavar="COLUMN=GROUP",
            help="The protected group that others are set against. Default: the largest.",
        ),
        click.option(
            "--favourable",
            metavar="VALUE",
            help="The target's good value, or a bound: '>=10'. Default: the rarer one.",
        ),
        flags.column("--sensitive", meaning="A column that must not be inferred.", multiple=True),
        flags.column("--time", meaning="The follow-up time, for survival curves."),
        flags.column("--event", meaning="Whether the event happened, for survival curves."),
        flags.column("--key", "keys", meaning="A column that an outsider may know.", multiple=True),
        flags.column(
            "--covariate", "covariates", meaning="A term of the regressions.", multiple=True
        ),
        click.option("--pdf", is_flag=True, help="Write report.pdf too."),
    )(command)


@click.command("audit", short_help="Compare any synthetic table with the real one.")
@click.argument("real", type=flags.EXISTING_PLACE)
@click.argument("synthetic", type=flags.EXISTING_PLACE)
@flags.output("DIR", "The folder for report.html and report.json.")
@click.option(
    "--holdout",
    type=flags.EXISTING_PLACE,
    metavar="FILE",
    help="Other real patients, whom the generator never saw. Needed for a pass.",
)
@judging
@click.option(
    "--seed",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Picks the subsamples. Default: 0.",
)
@flags.reading
def command(
    real: Path | str,
    synthetic: Path | str,
    output: Path,
    force: bool,
    holdout: Path | str | None,
    policy: str,
    purpose: str,
    pdf: bool,
    seed: int,
    **reading: Any,
) -> int:
    """Measure the privacy, likeness and usefulness of SYNTHETIC, and give a verdict.

    SYNTHETIC may come from any tool, or be a second real table. The options for reading files
    apply to REAL. The exit status is 1 when the verdict is not pass.

    \b
    Examples:
      manikin audit train.csv synthetic.csv --holdout others.csv -o audit --pdf
      manikin audit north.csv south.csv -o audit --time days --event died
    """
    from manikin.evaluation.comparison import Roles
    from manikin.studies.audit import check_report_folder, run_audit
    from manikin.studies.inputs import files_read

    roles = Roles(**{name: reading.pop(name) for name in ROLES})
    inputs = (*files_read(real, reading), *files_read(synthetic, {}), *files_read(holdout, {}))
    check_report_folder(output, force, inputs)
    settings: dict[str, Any] = {"policy": policy, "purpose": purpose, "seed": seed}
    audit = run_audit(real, synthetic, holdout, roles=roles, reading=reading, **settings)
    audit.save(output, pdf=pdf, force=force)
    click.echo("\n".join([repr(audit), *audit.summary.notes]))
    click.echo(f"The report is in {output / 'report.html'}.")
    return int(audit.verdict != "pass")
