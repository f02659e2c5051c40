"""Policies and purposes: the limits that a verdict holds an audit to, each with its source."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from manikin.runtime.errors import ManikinError, unknown
from manikin.runtime.toml import convert_toml, load_toml

VERSION = 1
POLICIES = ("public", "partner", "internal")
DEFAULT_POLICY = "partner"
DEFAULT_PURPOSE = "analysis"
_FOLDER = Path(__file__).with_name("policies")

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Limit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    limit: Share
    source: Annotated[str, msgspec.Meta(min_length=1)]
    sensitive: Share | None = None  # replaces `limit` where sensitive columns are named


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Every check that has a limit here is required."""

    version: int
    name: str
    about: str = ""
    based_on: str | None = None
    limits: dict[str, Limit] = {}
    shadow: Limit | None = None  # for the attacks on a method


class Purpose(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    use: str
    limits: dict[str, Limit]
    needs: tuple[str, ...] = ()  # checks that may not be skipped


def load_policy(name_or_path: str | Path = DEFAULT_POLICY) -> Policy:
    """A shipped policy, or a file that changes the limits of one. It cannot drop a check."""
    if name_or_path in POLICIES:
        return msgspec.convert(_shipped(str(name_or_path)), Policy)
    path = Path(name_or_path)
    if path.suffix != ".toml" and not path.is_file():
        raise unknown("policy", str(name_or_path), POLICIES)
    own = _read(path)
    parent = own.based_on or DEFAULT_POLICY
    if parent not in POLICIES:
        raise unknown("policy", parent, POLICIES)
    base = load_policy(parent)
    for check, limit in own.limits.items():
        if check not in base.limits:
            raise unknown("check", check, base.limits)
        if limit.sensitive is not None and limit.sensitive > limit.limit:
            raise ManikinError(f"In {path}, {check} is looser for sensitive columns. Lower it.")
    # Edited limits must not be signed off under a shipped policy's name.
    name = f"{own.name} (edited)" if own.name.casefold() in POLICIES else own.name
    limits, shadow = base.limits | own.limits, own.shadow or base.shadow
    return msgspec.structs.replace(own, name=name, limits=limits, shadow=shadow)


def load_purposes() -> dict[str, Purpose]:
    return msgspec.convert(_shipped("purposes"), dict[str, Purpose])


def check_purpose(name: str) -> str:
    if name not in (purposes := load_purposes()):
        raise unknown("purpose", name, purposes)
    return name


def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))


def _read(path: Path) -> Policy:
    fields = load_toml(path, "policy", VERSION)
    if fields.get("version") != VERSION:
        raise ManikinError(
            f"{path} is not a policy of version {VERSION}, the one that this Manikin reads. "
            f"Begin the file with: version = {VERSION}"
        )
    return convert_toml({"name": path.stem} | fields, Policy, path)
