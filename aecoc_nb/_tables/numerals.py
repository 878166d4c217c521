"""Parsing numbers written as text, such as `$1,234.50` or `74%`."""

# A number is parsed under stated decimal and thousands marks and no others, since `1,234` has two
# readings a thousandfold apart. pandas' `read_csv` is not used: its `thousands=","` reads `1,5` as 15.

import re
from collections.abc import Sequence
from functools import partial
from math import isnan, nan
from typing import NamedTuple


class Marks(NamedTuple):
    """The decimal mark and thousands separators with which numbers are written."""

    decimal: str = "."
    thousands: str = ""  # any of these characters may stand between thousands


PLAIN_MARKS = Marks()


def parse_numeral(numeral: str, marks: Marks) -> float:
    """Parse digits with given decimal and thousands marks, or return NaN if it uses others."""
    whole, mark, fraction = numeral.partition(marks.decimal)
    for thousands in marks.thousands:
        if thousands in whole and re.fullmatch(
            rf"[-+]?(?!0)\d{{1,3}}({re.escape(thousands)}\d{{3}})+", whole
        ):
            whole = whole.replace(thousands, "")
    if "." in whole:
        return nan
    try:
        return float(f"{whole}.{fraction}" if mark else whole)
    except ValueError:
        return nan


CURRENCIES = "$€£¥₹₩₽₺"
QUANTITY = re.compile(
    r"(?P<sign>[-+]?)"
    rf"(?P<prefix>[<>≤≥~]?=?(?:[A-Z]{{0,2}}[{CURRENCIES}])?) ?"
    r"(?P<numeral>[-+]?[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?) ?"
    r"(?P<suffix>[^\d\s.,]{0,10})\.?"
)
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
TO_ASCII = FULL_WIDTH | {ord("−"): ord("-"), ord("’"): ord("'"), ord("￥"): ord("¥")}
MAX_VALUE_LENGTH = 80  # characters of a number or a date; a longer text is not tried as one


class Quantity(NamedTuple):
    """A number written as text, split into its digits, its sign and scale, and its unit.

    The unit is whatever stands beside the number: a currency, `kg`, the `+` of `4+` or the `<` of
    `<0.5`. It is kept so that grams are never taken for kilograms. A percentage is a fraction with
    no unit, as it is in a spreadsheet.
    """

    numeral: str
    divisor: int  # ±1, or ±100 for a percentage; it carries the sign
    unit: str

    def to_float(self, marks: Marks) -> float:
        """Convert to a float with the given decimal and thousands separators, or NaN if it has others."""
        return parse_numeral(self.numeral, marks) / self.divisor


def split_quantity(text: str) -> Quantity | None:
    """Split text such as `-$3.50` into digits, sign and unit, or return None if it is no number."""
    if len(text) > MAX_VALUE_LENGTH:
        return None
    if not text.isascii():
        text = text.translate(TO_ASCII)
    if text.startswith("(") and text.endswith(")"):  # as accountants write a negative amount
        text = "-" + text[1:-1]
    if not (found := QUANTITY.fullmatch(text)):
        return None
    sign = -1 if found["sign"] == "-" else 1
    if found["suffix"] == "-" and not found["numeral"].isdecimal():  # 12.50-, but not the band 65-
        return Quantity(found["numeral"], -1, found["prefix"])
    if found["suffix"] == "%":
        return Quantity(found["numeral"], 100 * sign, found["prefix"])
    return Quantity(found["numeral"], sign, found["prefix"] + found["suffix"])


def count_parsed(quantities: Sequence[Quantity], marks: Marks) -> int:
    """Count the quantities that are valid numbers under the given decimal and thousands marks."""
    return sum(not isnan(parse_numeral(quantity.numeral, marks)) for quantity in quantities)


def find_better_marks(quantities: Sequence[Quantity], marks: Marks) -> list[Marks]:
    """Return the decimal and thousands marks that parse the most numbers, if they beat `marks`.

    The list is empty if no marks parse more than `marks` do. It has two entries if the numbers are
    ambiguous, as `1,200` is.
    """
    n_parsed = count_parsed(quantities, marks)
    if n_parsed == len(quantities):
        return []
    seen = set("".join(quantity.numeral for quantity in quantities))
    counts = {}
    for decimal in ".," if seen & set(".,") else ".":
        separators = sorted(seen & set(".,' ") - {decimal})
        candidates = [Marks(decimal, thousands) for thousands in ["", *separators]]
        best = max(candidates, key=partial(count_parsed, quantities))
        counts[best] = count_parsed(quantities, best)
    max_count = max(counts.values())
    found = [best for best, count in counts.items() if count == max_count > n_parsed]
    is_money = all(set(quantity.unit) & set(CURRENCIES) for quantity in quantities)
    if is_money and len(found) > 1:  # money seldom has three decimals
        return [best for best in found if best.thousands] or found
    return found
