"""A run holds all its items and records at once. This keeps 100,000 of each small."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import GetPydanticSchema, PlainSerializer, TypeAdapter, WrapValidator

from echo_core.firewall import Extract
from echo_core.messages import Message

M = TypeVar("M", bound=Message)

_Plain = tuple[Extract, ...]
_PLAIN = TypeAdapter(_Plain)


@dataclass(frozen=True, slots=True)
class _Packed(Sequence[Extract]):
    data: bytes

    def __iter__(self) -> Iterator[Extract]:
        return iter(_unpack(self.data))

    def __getitem__(self, index: Any) -> Any:
        return _unpack(self.data)[index]

    def __len__(self) -> int:
        return len(_unpack(self.data))


@lru_cache(16)
def _unpack(data: bytes) -> _Plain:
    return _PLAIN.validate_json(zlib.decompress(data))


@lru_cache(16)
def _pack(extracts: _Plain) -> _Packed:
    """The replies to one question follow each other, and so share one copy."""
    return _Packed(zlib.compress(_PLAIN.dump_json(extracts, exclude_defaults=True)))


def _packed(given: object, validate: Callable[[object], _Plain]) -> Sequence[Extract]:
    if isinstance(given, _Packed):
        return given
    return _pack(extracts) if (extracts := validate(given)) else ()


Extracts = Annotated[
    Sequence[Extract],
    GetPydanticSchema(lambda _, schema_of: schema_of(_Plain)),
    WrapValidator(_packed),
    PlainSerializer(lambda extracts: tuple(extracts), return_type=_Plain),
]
"""A tuple in JSON, and compressed in memory."""


def lean(message: M) -> M:
    """Half of a small message is its set of given fields. Frozen ones can share that.

    They also share the tables that are empty or named in `Lean.alike`. Declare those as `Mapping`.
    """
    for name, value in vars(message).items():
        if type(value) is dict and (not value or name in getattr(message, "alike", ())):
            vars(message)[name] = _table_of(tuple(value.items()))
    shared = _set_of(frozenset(message.model_fields_set))
    object.__setattr__(message, "__pydantic_fields_set__", shared)
    return message


@cache
def _set_of(names: frozenset[str]) -> set[str]:
    return set(names)


_table_of: Callable[..., dict[Any, Any]] = lru_cache(4096)(dict)


class Lean(Message):
    alike: ClassVar[tuple[str, ...]] = ()
    """The fields whose tables many messages have in common."""

    def model_post_init(self, _: Any, /) -> None:
        lean(self)
