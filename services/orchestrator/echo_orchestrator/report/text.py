"""Figures and names as a reader sees them, and text made safe to show."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from echo_core.digests import sha256
from echo_core.errors import InputError
from echo_core.messages import format_usd
from echo_core.relay import Model
from echo_orchestrator.statistics import Estimate, Resampled

UNDEFINED = "–"
_VERBS = {"is": "are", "was": "were", "has": "have", "does": "do", "holds": "hold"}
# Control characters, marks that reverse the direction of text, and what XML cannot hold.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def one_line(text: str) -> str:
    """Text that cannot move a terminal's cursor, or break out of a table's cell."""
    return re.sub(_UNPRINTABLE, "\N{REPLACEMENT CHARACTER}", " ".join(text.split()))


def percent(share: float | Fraction | None) -> str:
    return UNDEFINED if share is None else f"{float(share):.1%}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def with_interval(measure: Estimate | Resampled | None, spec: str) -> str:
    """12.5% (8.0–17.1) for the format `.1%`, and -0.2 (-0.3 to +0.1) for `+.1f`."""
    if not measure:
        return UNDEFINED
    if measure.low is None or measure.high is None:
        return f"{measure.value:{spec}} (no interval)"
    bounds = (format(bound, spec).removesuffix("%") for bound in (measure.low, measure.high))
    return f"{measure.value:{spec}} ({(' to ' if '+' in spec else '–').join(bounds)})"


def usd(amount: Decimal) -> str:
    return f"{format_usd(amount)} USD"


def plural(word: str, count: float) -> str:
    """A noun or a verb, given in the singular, as that count needs it."""
    if count == 1:
        return word
    return _VERBS.get(word) or re.sub(r"(?<![aeou])y$", "ie", word) + "s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(noun, count)}"


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def some(words: Sequence[str], most: int, joint: str = ", ") -> str:
    """The first few, and a count of the rest."""
    more = f"{joint}and {len(words) - most:,} more" if len(words) > most else ""
    return joint.join(words[:most]) + more


def split_spec(spec: str) -> tuple[str, str]:
    """Provider and name, and the server's URL or nothing. A name may hold an @ of its own."""
    name, *url = re.split(r"@(?=\w+://)", spec, maxsplit=1)
    return name, "".join(url)


def short_name(spec: str) -> str:
    """A model's name without its provider and address. One with a space is no spec, and whole."""
    if " " in spec.partition("/")[0]:
        return spec
    return spec.partition("@")[0].rpartition("/")[2] or spec


def short_names(specs: Iterable[str], labels: Mapping[str, str] | None = None) -> dict[str, str]:
    """Each model's label, or else its short name, unless two would then read the same."""
    labels = labels or {}
    names = {spec: labels.get(spec) or short_name(spec) for spec in specs}
    uses = Counter(names.values())
    return {
        spec: name if uses[name] == 1 or spec in labels else spec for spec, name in names.items()
    }


def require_apart(labels: Mapping[str, str | None]) -> None:
    """`labels` has every model's spec."""
    owners: dict[str, str] = {}
    for spec, label in labels.items():
        if (other := owners.setdefault(label or spec, spec)) != spec:
            raise InputError(
                f"{other} and {spec} would both be shown as {label or spec!r}. Change one's label."
            )


def names_of(model: Model) -> set[str]:
    """All that a user may call it, each as `folded`."""
    return {folded(name) for name in (model.spec, short_name(model.spec), model.label) if name}


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def file_name(spec: str) -> str:
    """A model's name that is safe in a path, and its own."""
    plain = re.sub(r"[^\w.-]", "_", spec.partition("@")[0].rpartition("/")[2], flags=re.ASCII)
    return f"{plain[:60].lstrip('._')}-{sha256(spec.encode())[:6]}"
