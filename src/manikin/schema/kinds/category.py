"""Labels in no order."""

from manikin.schema.kinds.base import Labelled


class Category(Labelled, frozen=True, kw_only=True, tag="category"):
    pass
