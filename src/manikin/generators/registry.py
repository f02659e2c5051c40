"""The methods, by name."""

from collections.abc import Mapping
from os import PathLike
from typing import TypeAlias, get_args

import msgspec

from manikin.generators.bayesnet import Bayesnet, FittedBayesnet
from manikin.generators.boosted import Boosted, FittedBoosted
from manikin.generators.cart import Cart, FittedCart
from manikin.generators.causal import Causal, FittedCausal
from manikin.generators.codes.method import CodeChain
from manikin.generators.copula import Copula, FittedCopula
from manikin.generators.independent import FittedIndependent, Independent
from manikin.generators.neural.methods import AnyFittedNeural, AnyNeural
from manikin.generators.private.dp_vae import DpVae, FittedVae
from manikin.generators.private.marginal import Aim, FittedMarginal, Mst
from manikin.generators.smote import FittedSmote, Smote
from manikin.generators.structural import FittedStructural, Structural
from manikin.runtime.errors import ManikinError, unknown

AnyGenerator: TypeAlias = (
    Boosted
    | CodeChain
    | Cart
    | Independent
    | Structural
    | Copula
    | Bayesnet
    | Smote
    | Causal
    | AnyNeural
    | Mst
    | Aim
    | DpVae
)
AnyFitted: TypeAlias = (
    FittedBoosted
    | FittedCart
    | FittedIndependent
    | FittedStructural
    | FittedCopula
    | FittedBayesnet
    | FittedSmote
    | FittedCausal
    | AnyFittedNeural
    | FittedMarginal
    | FittedVae
)

METHODS: dict[str, type[AnyGenerator]] = {
    method().name: method for method in get_args(AnyGenerator)
}


def make_generator(name: str = "boosted", options: Mapping[str, object] = {}) -> AnyGenerator:
    """Options may be text, as they come from the command line."""
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    for option in options:
        if option not in METHODS[name].__struct_fields__:
            raise unknown(f"{name} option", option, METHODS[name].__struct_fields__)
    plain = {
        key: str(value) if isinstance(value, PathLike) else value for key, value in options.items()
    }
    try:
        return msgspec.convert(plain, METHODS[name], strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "")
        raise ManikinError(f"An option of {name} is wrong: {cause}. Correct it.") from None
