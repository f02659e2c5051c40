"""`manikin graph`."""

from pathlib import Path
from typing import Any

import click

from manikin.cli import options as flags


@click.command("graph", short_help="Learn a causal graph, draw it, and save it to edit.")
@click.argument("source", metavar="INPUT", type=flags.EXISTING_PLACE)
@flags.output("FILE", "Save the graph as TOML, and its picture beside it.", required=False)
@click.option(
    "--graph", type=flags.EXISTING_PATH, metavar="FILE", help="Tiers and edges to keep to."
)
@click.option(
    "--fairness",
    default="none",
    metavar="NAME",
    help="Show the edges that unawareness, parity or conditional would remove.",
)
@flags.aiming
@flags.reading
def command(source: Path | str, output: Path | None, force: bool, **settings: Any) -> None:
    """Learn which columns of INPUT may cause which. The result is an assumption to check.

    \b
    Examples:
      manikin graph patients.csv -o graph.toml
      manikin graph patients.csv --graph tiers.toml -o graph.toml
      manikin graph patients.csv --fairness parity --protected sex --target referred
    """
    from manikin.api.graphing import learn_graph
    from manikin.studies.graphing import check_graph_output, picture_path
    from manikin.studies.inputs import files_read

    if output:
        inputs = *files_read(source, settings), *filter(None, [settings["graph"]])
        check_graph_output(output, force, inputs)
    graph = learn_graph(source, **settings)
    click.echo(graph)
    if output:
        graph.save(output)
        click.echo(
            f"\nSaved {output} and {picture_path(output)}. Edit the first, then pass it with "
            f"--method causal --set graph={output}."
        )
