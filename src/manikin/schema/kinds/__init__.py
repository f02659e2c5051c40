"""The kinds of column, one file each."""

from typing import TypeAlias

from manikin.schema.kinds.base import Inventor
from manikin.schema.kinds.category import Category
from manikin.schema.kinds.code import Code
from manikin.schema.kinds.date import Date
from manikin.schema.kinds.grade import Grade
from manikin.schema.kinds.number import Number
from manikin.schema.kinds.time import Time

# The tagged unions that schema files and saved models are decoded into.
AnyKind: TypeAlias = Category | Code | Date | Grade | Number | Time
AnyInventor: TypeAlias = Inventor
