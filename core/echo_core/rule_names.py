"""There is one set of rules. A name's number rises once in a release that changes an outcome."""

import re
from collections.abc import Mapping


def todays(name: str, latest: Mapping[str, str]) -> str:
    """Today's name for a rule that is named plainly or by an older number. Any other stays."""
    said = re.fullmatch(r"([a-z]+)(?:-(\d{1,3}))?", str(name).lower())
    if said and (today := latest.get(said[1])):
        return today if int(said[2] or 0) <= int(today.partition("-")[2]) else name
    return name
