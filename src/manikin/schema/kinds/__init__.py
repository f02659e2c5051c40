"""The kinds of column, one file each."""

from typing import TypeAlias

from manikin.schema.kinds.base import Inventor
from manikin.schema.kinds.category import Category
from manikin.schema.kinds.number import Number

# The tagged unions that schema files and saved models are decoded into.
AnyKind: TypeAlias = Category | Number
AnyInventor: TypeAlias = Inventor
