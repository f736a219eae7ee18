"""Numbers as words."""

from baseline_mfcc.runtime.tables import pairs

MOST_DIGITS = 12


def spell_number(digits: str, code: str) -> list[str]:
    """Digits of any script, with an optional decimal point. Codes such as 007 are read digit by digit."""
    names = pairs(f"{code}/numbers.tsv")
    whole, _, fraction = digits.replace(",", "").partition(".")
    if "10" not in names or len(whole) > MOST_DIGITS or int(whole[0]) == 0:
        words = [names[str(int(digit))] for digit in whole]
    else:
        words = _cardinal(int(whole), names)
    return words + [names["."]] * bool(fraction) + [names[str(int(digit))] for digit in fraction if digit != "."]


def _cardinal(number: int, names: dict[str, str]) -> list[str]:
    unit = max(int(key) for key in names if key.isdecimal() and int(key) <= number)
    count, rest = divmod(number, unit) if unit >= 100 else (0, number - unit)
    return [
        *(_cardinal(count, names) if count else []),
        names[str(unit)],
        *(_cardinal(rest, names) if rest else []),
    ]


def spell_year(digits: str, code: str) -> list[str] | None:
    """1947 as `nineteen forty seven` or `उन्नीस सौ सैंतालीस`, or None if the digits are no likely year."""
    names = pairs(f"{code}/numbers.tsv")
    if not (len(digits) == 4 and digits.isdecimal() and "10" in names):
        return None
    century, year = divmod(int(digits), 100)
    if not (11 <= century <= 19 or (century == 20 and year >= 10 and code == "en")):
        return None
    joiner = [names["100"]] if code != "en" or year == 0 else ["oh"] * (year < 10)
    return _cardinal(century, names) + joiner + (_cardinal(year, names) if year else [])


def spell_ordinal(digits: str) -> list[str]:
    *words, last = spell_number(digits, "en")
    regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
    return [*words, pairs("en/ordinals.tsv").get(last, regular)]
