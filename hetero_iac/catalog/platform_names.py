"""The names of platforms, which are the keys of the files in data/platforms/."""

from typing import Any, ClassVar, Self

from pydantic_core import CoreSchema, core_schema

from hetero_iac.catalog.data_files import built_in
from hetero_iac.diagnostics import did_you_mean, quoted
from hetero_iac.values.base import BadValueError, choice_schema, fold, text_of


class PlatformName(str):
    """A platform's name as the catalog spells it. A spec may vary its case and its hyphens."""

    data_file: ClassVar[str]

    @classmethod
    def known(cls) -> list[Self]:
        return [cls(name) for name in built_in(cls.data_file)]

    @classmethod
    def parse(cls, value: object) -> Self:
        text = text_of(value)
        for name in cls.known():
            if fold(text).replace("-", "") == name.replace("-", ""):
                return name
        raise BadValueError(f"{quoted(text)} is not a choice here", did_you_mean(text, cls.known()))

    @property
    def entry(self) -> dict[str, Any]:
        """The platform's catalog entry, as written."""
        entry: dict[str, Any] = built_in(self.data_file)[self]
        return entry

    @property
    def module(self) -> str:
        """The name of the platform's module, in whichever package holds those of its kind."""
        return self.replace("-", "_")

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.parse)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, Any]:
        return choice_schema(built_in(cls.data_file))


class SchedulerKind(PlatformName):
    data_file = "platforms/schedulers"
