"""The base of every model, and the means to define a scalar type."""

import re
from collections.abc import Callable, Collection, Mapping
from enum import StrEnum
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, Self, TypeVar

from msgspec import Struct
from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, core_schema

from hetero_iac.diagnostics import did_you_mean, quoted

T = TypeVar("T")


class BadValueError(ValueError):
    """A value that its field cannot take. `key` names the part of a mapping that is at fault."""

    def __init__(
        self,
        message: str,
        hint: str | None = None,
        *,
        rule: str = "invalid-value",
        key: str | None = None,
    ) -> None:
        super().__init__(message)
        self.hint, self.rule, self.key = hint, rule, key


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    needs_no_features: ClassVar[bool] = False
    """True if no platform's module reads these keys, so that they need not each say so."""

    @model_validator(mode="before")
    @classmethod
    def _blank_means_absent(cls, data: Any) -> Any:
        if data is None:
            return {}
        if isinstance(data, dict) and None in data.values():
            keys = cls.key_types()
            return {k: v for k, v in data.items() if v is not None or k not in keys}
        return data

    @classmethod
    def key_types(cls) -> dict[str, Any]:
        """The type of each key, by its spelling in the spec."""
        return {field.alias or name: field.annotation for name, field in cls.model_fields.items()}


class Parsed(Struct, frozen=True, eq=False):
    """Annotates a type as read by `parse`, and described to editors by `schema`."""

    parse: Callable[[Any], Any]
    schema: dict[str, Any]
    spell: Callable[[Any], str] | None = None
    """Writes a parsed quantity with its unit again."""

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.parse)

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        return dict(self.schema)


class _OnDemand:
    def __get_pydantic_core_schema__(self, model: type[Model], _: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            model.model_validate, metadata={"model": model}
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        model: type[Model] = schema["metadata"]["model"]
        model.model_rebuild()
        # On its own, the handler would write the model out in place, and not refer to it.
        return handler(core_schema.chain_schema([model.__pydantic_core_schema__]))


OnDemand = Annotated[T, _OnDemand()]
"""A model whose validator is built only if a spec has one: building them all slows every start."""


def text_of(value: object) -> str:
    if value is None:
        raise BadValueError("a value is missing here")
    if not isinstance(value, str):
        found = "a mapping" if isinstance(value, dict) else "a list"
        raise BadValueError(f"expected a single value, and found {found}")
    return value.strip()


def scalar(
    parse: Callable[[str], Any],
    *examples: str,
    numeric: bool = False,
    spell: Callable[[Any], str] | None = None,
) -> Parsed:
    """A type written as one piece of text; `numeric` if an editor may take that for a number."""
    schema: dict[str, Any] = {"type": ["string", "number"] if numeric else "string"}
    if examples:
        schema["examples"] = list(examples)
    return Parsed(lambda value: parse(text_of(value)), schema, spell)


def matching(pattern: str, what: str, hint: str) -> Callable[[str], str]:
    compiled = cache(lambda: re.compile(pattern, re.ASCII))  # a spec uses few of the patterns

    def check(text: str) -> str:
        if not compiled().fullmatch(text):
            raise BadValueError(f"{quoted(text)} is not {what}", hint)
        return text

    return check


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The form in which catalog names and choices are compared."""
    return re.sub(r"[\s_-]+", "-", name.strip().lower())


class Choice(StrEnum):
    """One of a few words, in any case, with space, `-` and `_` alike."""

    @classmethod
    def parse(cls, value: object) -> Self:
        text = text_of(value)
        for member in cls:
            if fold(text) == member:
                return member
        raise BadValueError(f"{quoted(text)} is not a choice here", did_you_mean(text, cls))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.parse)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, Any]:
        return choice_schema([member.value for member in cls])


def choice_schema(choices: Collection[str]) -> dict[str, Any]:
    """The `enum` is for completion. JSON Schema's patterns have no flag to ignore case."""

    def either_case(letter: str) -> str:
        return f"[{letter}{letter.upper()}]" if letter.isalpha() else letter.replace(".", r"\.")

    spellings = (
        "".join("[ _-]" if letter == "-" else either_case(letter) for letter in choice)
        for choice in choices
    )
    others = {"type": "string", "pattern": f"^({'|'.join(spellings)})$"}
    return {"anyOf": [{"enum": list(choices)}, others]}


class Shorthand(Struct, frozen=True, eq=False):
    """Annotates a type that has a shorter spelling too, which `expand` turns into the full one."""

    expand: Callable[[Any], Any]
    schema: Callable[[dict[str, Any]], dict[str, Any]] = lambda _: {"type": "string"}
    """The shorter spelling's JSON Schema, given the full one's."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.expand, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        full = handler(schema)
        return {"anyOf": [self.schema(full), full]}


def or_flag(key: str) -> Shorthand:
    """Annotates a mapping for which `true` or `false` may stand, as the value of this key."""
    return Shorthand(
        lambda value: {key: value} if isinstance(value, str) else value,
        lambda _: {"type": "boolean"},
    )


_OR_ONE = Shorthand(
    lambda value: value if isinstance(value, list) else [value], lambda many: many["items"]
)
OneOrMore = Annotated[tuple[T, ...], _OR_ONE]
"""A list, of which a single entry may stand alone."""

Text = Annotated[str, scalar(str, numeric=True)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]


class Needs(Struct, frozen=True):
    """The features that a platform must declare before a spec may use a key.

    A mapping gives them by the key's value, which is then asked for even if it is the default.
    """

    features: tuple[Choice, ...] | Mapping[Any, tuple[Choice, ...]]


class RefersTo(Struct, frozen=True):
    """The section of the spec whose entries a key names: in its value, or as its mapping's keys."""

    section: str


def doc(
    description: str,
    *,
    needs: Choice | tuple[Choice, ...] | Mapping[Any, tuple[Choice, ...]] | None = None,
    refers_to: str | None = None,
    **options: Any,
) -> Any:
    """A field with the description that editors show. `needs=()` says that it needs no feature."""
    field = Field(description=description, **options)
    if needs is not None:
        field.metadata.append(Needs((needs,) if isinstance(needs, Choice) else needs))
    if refers_to:
        field.metadata.append(RefersTo(refers_to))
    return field


def declared(field: FieldInfo, kind: type[T]) -> T | None:
    """What `doc` has noted on a field, such as its `Needs`."""
    return next((note for note in field.metadata if isinstance(note, kind)), None)
