"""Fields that are not stored at their default, so that adding one changes no older digest."""

from functools import partial
from operator import eq, is_
from typing import Any

from pydantic import Field


def omitted_at(default: object, **constraints: Any) -> Any:
    is_default = partial(is_ if default is None else eq, default)
    if default == {}:  # quicker to make than to copy
        return Field(default_factory=dict, exclude_if=is_default, **constraints)
    return Field(default=default, exclude_if=is_default, **constraints)
