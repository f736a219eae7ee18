"""Amounts, money, times and dates as words, in the order that a language's patterns.tsv gives."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from baseline_mfcc.lexicon.languages import Language
from baseline_mfcc.lexicon.numbers import MOST_DIGITS, MOST_WAYS, Numbers, Ways, in_turn, interleaved
from baseline_mfcc.runtime.tables import pairs

PHONE_NUMBER_DIGITS = 7  # from here on, digits without commas are more often a code than an amount
WHOLE = r"\d{1,3}(?:,\d{2,3})+(?!\d)|\d+"
NUMBER = rf"(?:(?:{WHOLE})(?:\.\d+)?|\.\d+)"
MINUS = ("-", "−", "–")


def ascii_digits(text: str) -> str:
    """Any script's digits as 0 to 9, and ½ as ` 1/2`."""

    def plain(character: str) -> str:
        if "VULGAR FRACTION" in unicodedata.name(character, ""):
            return " " + unicodedata.normalize("NFKD", character).replace("⁄", "/")
        return str(int(character)) if character.isdecimal() else character

    return "".join(map(plain, text)).strip()


class Currency(NamedTuple):
    one: Ways
    many: Ways
    cent: Ways
    cents: Ways


class NumberReader(Numbers):
    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self._units = {key: cell.split("|") for key, cell in language.pairs("units.tsv").items()}
        self._patterns = pairs("patterns.tsv") | language.pairs("patterns.tsv")
        self._currencies = {
            sign.casefold(): Currency(*(row[column].split("|") for column in Currency._fields))
            for row in language.table("currencies.tsv")
            for sign in row["signs"].split()
        }
        sign = "|".join(map(re.escape, sorted(self._currencies, key=len, reverse=True))) or "(?!)"
        self._sum = re.compile(rf"(?P<sign>{sign})\.? ?(?P<amount>{NUMBER})(?:/-)? ?(?P<rest>\D*)")
        self._sum_before_sign = re.compile(rf"(?P<amount>{NUMBER})(?P<sign>{sign})(?P<rest>)")

    def read(self, text: str) -> Ways:
        """A token that is one expression, such as $5.50, 10:05, 15.08.1947 or 1,000th."""
        text = ascii_digits(text).casefold()
        if text.startswith(MINUS):
            return self._say("negative", n=self.read(text[1:]))
        forms: list[tuple[str, Callable[..., Ways]]] = [
            (r"([+#])(\d.*)", self._signed),
            (r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)", lambda day, _, month, year: self._dates(day, month, year)),
            (r"(\d{4})([./-])(\d\d?)\2(\d\d?)", lambda year, _, month, day: self._date(day, month, year)),
            (r"(\d\d?):(\d\d)", self._time),
            (r"(\d\d?):(\d\d):(\d\d)", self._time_with_seconds),
            (r"(\d\d?)(?:[:.](\d\d))?([ap])\.?m", self._time_of_day),
            (r"(\d+):(\d+)", lambda a, b: self._say("ratio", a=self.number(a), b=self.number(b))),
            (r"(?:(\d{1,12}) )?(\d{1,4})/(\d{1,4})", self._fraction),
            (r"(\d{1,3}0)'?s", self._decade),
            (r"([^-–]*\d[a-z]*)[-–]([$₹£€]?\d[^-–]*)", self._range),
            (r"(\d\d?)\.(00|[0-5]\d)", self._decimal_or_time),
            (f"({NUMBER})", self.number),
            (rf"({NUMBER})-?([^\d.,:/-]\D*)", self._with_suffix),
        ]
        if ways := self._money(text):
            return ways
        for pattern, say in forms:
            if (found := re.fullmatch(pattern, text)) and (ways := say(*found.groups())):
                return ways[:MOST_WAYS]
        return []

    def sign(self, sign: str) -> Ways:
        currency = self._currencies.get(sign.casefold())
        return currency.many + currency.one if currency else self._words.get(sign, [])

    def unit(self, text: str) -> Ways:
        return self._units.get(text.casefold(), [])

    def is_month(self, word: str) -> bool:
        names = [name.casefold() for month in range(1, 13) for name in self._words.get(f"month {month}", [])]
        return len(word) >= 3 and any(name.startswith(word.casefold()) for name in names)

    def joins(self, earlier: str, word: str) -> bool:
        """Whether a word belongs to the sum of money before it: `Rs.` and `50`, or `$2` and `million`."""
        earlier, word = earlier.casefold(), word.casefold()
        if earlier in self._currencies:
            return bool(self._sum.fullmatch(earlier + word))
        return bool(self._sum.fullmatch(earlier)) and self._money(ascii_digits(f"{earlier} {word}")) != []

    def number(self, text: str, indian: bool = False) -> Ways:
        """Digits with any commas and decimal point. `indian` puts lakhs and crores before millions."""
        whole, _, fraction = text.partition(".")
        digits = whole.replace(",", "")
        if fraction:
            after = self.digit_by_digit(fraction) + (self.cardinal(int(fraction)) if len(fraction) == 2 else [])
            before = [""] * (not digits) + (self.number(whole, indian)[:2] if digits.strip("0") else self._zero())
            return interleaved([in_turn(before, self._words.get(".", []), after), self._halves(digits, fraction)])
        one_by_one = self.digit_by_digit(digits)
        if len(digits) > MOST_DIGITS or 10 not in self._named:
            return one_by_one
        amount = self.cardinal(int(digits), indian or bool(re.search(r",\d\d,", whole)))
        if digits[0] == "0":
            return one_by_one + (amount[:1] if len(digits) == 2 else [])
        if "," in whole or len(digits) < 3:
            return amount
        if len(digits) >= PHONE_NUMBER_DIGITS:
            twos = (self._two_digits(digits[at : at + 2])[:1] for at in range(0, len(digits), 2))
            return one_by_one + amount[:4] + in_turn(*twos) * (len(digits) % 2 == 0)
        in_pairs = self._in_pairs(digits)
        is_year = 1100 <= int(digits) <= 1999 or (self._language.is_english and 2010 <= int(digits) <= 2099)
        return in_pairs + amount + one_by_one[:2] if is_year else amount + in_pairs + one_by_one[:2]

    def _say(self, *patterns: str, **fields: Ways) -> Ways:
        """Fill in the language's readings of these patterns. One that names an empty field is left out."""
        groups = []
        for pattern in patterns:
            for reading in self._patterns[pattern].split("|") if pattern in self._patterns else []:
                parts = [fields.get(word.strip("{}"), []) if word[0] == "{" else [word] for word in reading.split()]
                groups.append(in_turn(*parts))
        return interleaved(groups)

    def _signed(self, sign: str, rest: str) -> Ways:
        one_by_one = self.digit_by_digit(rest) if rest.isdecimal() else []  # as in +91
        return self._say(f"signed {sign}", n=self.read(rest) + one_by_one)

    def _most_specific(self, *patterns: str) -> str:
        return next((pattern for pattern in patterns if pattern in self._patterns), "")

    def _in_pairs(self, digits: str) -> Ways:
        """1947 as `nineteen forty seven` or `उन्नीस सौ सैंतालीस`."""
        if len(digits) > 4 or digits.endswith("000"):
            return []
        first, last = self.cardinal(int(digits[:-2]))[:1], digits[-2:]
        if last == "00":
            return in_turn(first, self._words.get("100", []))
        pattern = "year" if len(digits) == 4 else "three digits"
        hundred = self._words.get("100", [])[:1]
        return self._say(pattern, first=first, hundred=hundred, nn=self._two_digits(last), n=self.cardinal(int(last)))

    def _year(self, digits: str) -> Ways:
        return self.number(digits)[:3] if len(digits) == 4 else self._two_digits(digits)

    def _decade(self, digits: str) -> Ways:
        if not self._language.is_english:
            return []
        ways = self.number(digits)[:1] + self.cardinal(int(digits))[:1] * digits.endswith("00")
        return [f"{way[:-1]}ies" if way.endswith("y") else f"{way}s" for way in ways]

    def _dates(self, first: str, second: str, year: str) -> Ways:
        """The day comes first in India, and the month in America."""
        ways = self._date(first, second, year)
        if self._language.is_english:
            return ways[:16] + self._date(second, first, year)[: 8 if ways else 16]
        return ways

    def _date(self, day: str, month: str, year: str) -> Ways:
        if not (1 <= int(day) <= 31 and 1 <= int(month) <= 12):
            return []
        return self._say(
            "date",
            day=self.cardinal(int(day)),
            dayth=self.ordinal(int(day)),
            dd=self._two_digits(day) * (day[0] == "0") or self.cardinal(int(day)),
            month=self._words.get(f"month {int(month)}", []),
            m=self.cardinal(int(month)),
            mm=self._two_digits(month) * (month[0] == "0"),
            year=self._year(year),
        )

    def _time_with_seconds(self, hour: str, minutes: str, seconds: str) -> Ways:
        return in_turn(self._time(hour, minutes), self._two_digits(seconds) + [""] * (seconds == "00"))

    def _time(self, hour: str, minutes: str) -> Ways:
        h, m = int(hour), int(minutes)
        if h > 24 or m > 59:
            return []
        on_the_clock = (h - 1) % 12 + 1
        idiom = self._most_specific(f"time {on_the_clock}:{minutes}", f"time :{minutes}")
        return self._say(
            *["time"] * bool(m),
            idiom,
            hour=list(dict.fromkeys(self.cardinal(h) + self.cardinal(on_the_clock))),
            h12=self.cardinal(on_the_clock),
            h24=self.cardinal(h) if h > 12 or hour[0] == "0" else [],
            next=self.cardinal(on_the_clock % 12 + 1),
            m=self.cardinal(m),
            mm=self._two_digits(minutes),
            left=self.cardinal(60 - m) if m > 30 and not m % 5 else [],
            gone=self.cardinal(m) if m < 30 else [],
        )

    def _time_of_day(self, hour: str, minutes: str | None, half: str) -> Ways:
        return in_turn(self._time(hour, minutes or "00"), [f"{half.upper()}.M"])

    def _decimal_or_time(self, whole: str, fraction: str) -> Ways:
        """5.30 is also how India and Britain write a time."""
        return self.number(f"{whole}.{fraction}") + self._time(whole, fraction)[:2]

    def _halves(self, whole: str, fraction: str) -> Ways:
        return self._fraction(whole.lstrip("0") or None, "1", "2")[:1] if fraction == "5" and len(whole) < 4 else []

    def _fraction(self, whole: str | None, above: str, below: str) -> Ways:
        a, b = self.cardinal(int(above)), self.cardinal(int(below))
        nth = self.ordinal(int(below))[:1] if self._language.is_english and int(above) < int(below) > 2 else []
        nth = [way + "s" * (above != "1") for way in nth]
        part = self._say(f"fraction {above}/{below}") + self._say("fraction", a=a, b=b, nth=nth)
        if not whole:
            return part
        n, following = self.cardinal(int(whole)), self.cardinal(int(whole) + 1)
        idiom = self._most_specific(f"mixed {whole} {above}/{below}", f"mixed {above}/{below}")
        return self._say(idiom, "mixed", n=n, next=following, part=part)

    def _range(self, first: str, last: str) -> Ways:
        ways = self._say("range", a=self.read(first)[:2], b=self.read(last)[:2])
        digits = first + last
        is_code = digits.isdecimal() and len(digits) >= PHONE_NUMBER_DIGITS
        return interleaved([ways, self.digit_by_digit(digits) if is_code else []])

    def _with_suffix(self, digits: str, suffix: str) -> Ways:
        """An ordinal (21st, 2रा, 5वीं), or a number and its unit (5kg, 10%)."""
        if units := self.unit(suffix) or self._words.get(suffix):
            return in_turn(self.number(digits), units[::-1] if digits == "1" and self._language.is_english else units)
        whole = digits.replace(",", "")
        if not whole.isdecimal() or len(whole) > MOST_DIGITS:
            return []
        if self._language.is_english:
            return self.ordinal(int(whole)) if suffix in ("st", "nd", "rd", "th") else []
        if re.search(r"[^\u0900-\u0d7f]", suffix):
            return []
        irregular = [way for way in self.ordinal(int(whole)) if way.endswith(suffix)]
        return irregular or [way + suffix for way in self.number(digits)[:4]]

    def _money(self, text: str) -> Ways:
        found = self._sum.fullmatch(text) or self._sum_before_sign.fullmatch(text)
        if not found:
            return []
        currency, amount = self._currencies[found["sign"]], found["amount"]
        is_rupees = currency == self._currencies.get("₹")
        rest = [word for word in found["rest"].split() if word not in currency.one + currency.many]
        if rest:
            scales = [self._words.get(f"scale {word}", []) for word in rest]
            n = in_turn(self.number(amount, is_rupees)[:4], *scales)
            return self._say("money", *["rupees"] * is_rupees, n=n, unit=currency.many + currency.one)
        whole, _, fraction = amount.partition(".")
        if len(fraction) > 2:
            return self._say("money", n=self.number(amount), unit=currency.many)
        count, cents = int(whole.replace(",", "")[: MOST_DIGITS + 1] or 0), int(fraction.ljust(2, "0"))
        n = self.cardinal(count, is_rupees or bool(re.search(r",\d\d,", whole)))
        n = n if len(str(count)) <= MOST_DIGITS else self.number(whole)
        unit = currency.one if count == 1 else currency.many
        if not cents:
            ways = self._say("money", *["rupees"] * is_rupees, n=n, unit=unit)
            ways += self._say("one coin", unit=unit) * (count == 1)
            return ways + in_turn(n[:1], currency.one) * (count != 1)  # a $5 bill
        cent = currency.cent if cents == 1 else currency.cents
        return self._say(
            *["only cents"] * (count == 0),
            "money and cents",
            n=n,
            unit=unit,
            c=self.cardinal(cents),
            cc=self._two_digits(f"{cents:02}"),
            cent=list(filter(None, cent)),
            decimal=self.number(amount),
            units=currency.many,
        )


@cache
def number_reader(language: Language) -> NumberReader:
    return NumberReader(language)
