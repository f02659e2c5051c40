"""The kinds of column, one file each."""

from typing import TypeAlias

from manikin.schema.inventors.patterned import Patterned
from manikin.schema.inventors.serial import Serial
from manikin.schema.kinds.address import Address
from manikin.schema.kinds.category import Category
from manikin.schema.kinds.code import Code
from manikin.schema.kinds.code_set import CodeSet
from manikin.schema.kinds.date import Date
from manikin.schema.kinds.email import Email
from manikin.schema.kinds.free_text import FreeText
from manikin.schema.kinds.grade import Grade
from manikin.schema.kinds.identifier import Identifier
from manikin.schema.kinds.name import Name
from manikin.schema.kinds.nhs_number import NhsNumber
from manikin.schema.kinds.number import Number
from manikin.schema.kinds.phone import Phone
from manikin.schema.kinds.postcode import Postcode
from manikin.schema.kinds.social_security import SocialSecurity
from manikin.schema.kinds.time import Time

__all__ = [
    "Address",
    "AnyInventor",
    "AnyKind",
    "AnyReplaced",
    "Category",
    "Code",
    "CodeSet",
    "Date",
    "Email",
    "FreeText",
    "Grade",
    "Identifier",
    "Name",
    "NhsNumber",
    "Number",
    "Phone",
    "Postcode",
    "SocialSecurity",
    "Time",
]

# The tagged unions that schema files and saved models are decoded into.
AnyReplaced: TypeAlias = (
    Address | Email | FreeText | Identifier | Name | NhsNumber | Phone | Postcode | SocialSecurity
)
AnyKind: TypeAlias = Category | Code | CodeSet | Date | Grade | Number | Time | AnyReplaced
AnyInventor: TypeAlias = Patterned | Serial
