"""Flags that are added to commands from outside: --save-study and --cluster."""

import os
import secrets
from copy import copy
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from manikin.cli.options import PATH
from manikin.files.databases.address import is_url, local_path, without_password

_ON_A_CLUSTER = ("attack", "compare", "deid", "run", "sample", "synth")
_NO_STUDY = ("run", "ui")


def with_common_flags(original: click.Command) -> click.Command:
    command, work = copy(original), original.callback
    assert work is not None
    command.params = [*original.params]
    if original.name in _ON_A_CLUSTER:
        meaning = "A Dask scheduler, whose workers will see the data. Default: this machine."
        command.params.append(click.Option(["--cluster"], metavar="ADDRESS", help=meaning))
    if original.name not in _NO_STUDY:
        meaning = "Also write the study that repeats this command."
        command.params.append(
            click.Option(["--save-study"], type=PATH, metavar="FILE", help=meaning)
        )

    def run(cluster: str | None = None, save_study: Path | None = None, **given: Any) -> Any:
        from manikin.runtime.atomic import check_output_file
        from manikin.runtime.cluster import cluster as on_cluster

        if save_study:
            named = [local_path(value) for value in given.values() if isinstance(value, Path)]
            check_output_file(
                save_study, force=given.get("force", False), inputs=filter(None, named)
            )
            if given.get("seed", 0) is None:
                given["seed"] = secrets.randbits(63)
        with on_cluster(cluster):
            status = work(**given)
        if save_study:
            _save_study(original, given, save_study)
        return status

    command.callback = run
    return command


def _save_study(command: click.Command, given: dict[str, Any], path: Path) -> None:
    from manikin.studies.runs.plan import Entry, write_study

    inputs, options = [], {}
    source = click.get_current_context().get_parameter_source
    for parameter in command.params:
        name = str(parameter.name)
        if name != "seed" and (
            name in ("output", "force") or source(name) is ParameterSource.DEFAULT
        ):
            continue
        values = [_as_seen_from(path.parent, value) for value in _each(given[name])]
        if isinstance(parameter, click.Argument):
            inputs += values
        else:
            options[max(parameter.opts, key=len).lstrip("-")] = (
                values[0] if len(values) == 1 else values
            )
    output = local_path(given.get("output"))
    name = str(command.name)
    written = output.resolve().name if output else "out.db" if given.get("output") else "out"
    write_study(
        Entry(name=name, command=name, inputs=inputs, output=written, options=options), path
    )


def _each(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [f"{option}={text}" for option, text in value.items()]
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_seen_from(folder: Path, value: Any) -> Any:
    if is_url(value):
        file = local_path(value)
        return f"sqlite:///{_as_seen_from(folder, file)}" if file else without_password(value)
    if not isinstance(value, str | Path):
        return value
    option, sign, name = ("", "", value) if isinstance(value, Path) else value.rpartition("=")
    is_path = isinstance(value, Path) or (Path(name).suffix and os.path.isfile(name))  # noqa: PTH113
    return f"{option}{sign}{Path(os.path.relpath(name, folder)).as_posix()}" if is_path else value
