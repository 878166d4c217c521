"""From `$1,234.50` or `74%` to a float."""

import re
from collections.abc import Sequence
from math import isnan, nan
from typing import NamedTuple


class Marks(NamedTuple):
    decimal: str = "."
    thousands: str = ""  # any of these characters may stand between thousands


PLAIN = Marks()


def read_numeral(numeral: str, marks: Marks) -> float:
    """NaN if it is written with other marks."""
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
LONGEST_VALUE = 80  # characters of a number or a date; a longer text is not tried as one


class Quantity(NamedTuple):
    numeral: str
    divisor: int  # negative for a debt, and 100 for a percentage
    unit: str

    def number(self, marks: Marks) -> float:
        return read_numeral(self.numeral, marks) / self.divisor


def split_quantity(text: str) -> Quantity | None:
    if len(text) > LONGEST_VALUE:
        return None
    if not text.isascii():
        text = text.translate(TO_ASCII)
    if text.startswith("(") and text.endswith(")"):  # as accountants write a debt
        text = "-" + text[1:-1]
    if not (found := QUANTITY.fullmatch(text)):
        return None
    sign = -1 if found["sign"] == "-" else 1
    if found["suffix"] == "-" and not found["numeral"].isdecimal():  # 12.50-, but not the band 65-
        return Quantity(found["numeral"], -1, found["prefix"])
    if found["suffix"] == "%":
        return Quantity(found["numeral"], 100 * sign, found["prefix"])
    return Quantity(found["numeral"], sign, found["prefix"] + found["suffix"])


def count_read(quantities: Sequence[Quantity], marks: Marks) -> int:
    return sum(not isnan(read_numeral(one.numeral, marks)) for one in quantities)


def better_marks(quantities: Sequence[Quantity], marks: Marks) -> list[Marks]:
    """The marks that read the most, if that is more than `marks` do. Two are two readings."""
    n_read = count_read(quantities, marks)
    if n_read == len(quantities):
        return []
    seen = set("".join(one.numeral for one in quantities))
    counts = {}
    for decimal in ".," if seen & set(".,") else ".":
        separators = sorted(seen & set(".,' ") - {decimal})
        trials = [Marks(decimal, thousands) for thousands in ["", *separators]]
        best = max(trials, key=lambda trial: count_read(quantities, trial))
        counts[best] = count_read(quantities, best)
    most = max(counts.values())
    found = [best for best, count in counts.items() if count == most > n_read]
    is_money = all(set(one.unit) & set(CURRENCIES) for one in quantities)
    if is_money and len(found) > 1:  # it seldom has three decimals
        return [best for best in found if best.thousands] or found
    return found
