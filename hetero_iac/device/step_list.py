"""A device's steps.json: the compiler fills a StepList, and the program reads it back."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, Sequence

from . import REVISION
from .errors import DeviceError
from .sections import Section
from .step import Step, step_from_document

FILE_NAME = "hetero-iac/steps.json"
"""The end of the file's path. It starts with /etc wherever that folder survives a reboot."""


@dataclass
class Delivery:
    """How the device's files get from the build onto it."""

    program_folder: str | None = "/usr/local/lib/hetero-iac"
    """Where this program is installed. None means that it runs on the controller."""
    staged: dict[str, str] = field(default_factory=dict)
    """Files that are merged into the device's own, with the paths where they are kept instead."""
    syntax_checks: dict[str, list[str]] = field(default_factory=dict)
    """For each path, a command that is given a draft of the file and must succeed."""
    completed_on_device: dict[str, str] = field(default_factory=dict)
    """For each path, the start of the lines that a step adds to the file, and a delivery keeps."""
    reload_after_revert: str | None = None
    """A shell command that loads the old files again. With one, a delivery is under a timer."""


@dataclass
class StepList:
    device: str = ""
    estate: str = ""
    former_estate: str | None = None
    host: str | None = None
    delivery: Delivery = field(default_factory=Delivery)
    sections: dict[Section, dict[str, Sequence[Step]]] = field(default_factory=dict)
    """The steps of each section, under headings."""

    def add(self, section: Section, heading: str, *steps: Step) -> None:
        if steps:
            self.add_all(section, heading, steps)

    def add_all(self, section: Section, heading: str, steps: Sequence[Step]) -> None:
        """A new heading gets the sequence itself, which other devices may have too."""
        headings = self.sections.setdefault(section, {})
        headings[heading] = [*headings[heading], *steps] if heading in headings else steps

    def steps_of(self, section: Section) -> list[Step]:
        return [step for steps in self.sections.get(section, {}).values() for step in steps]

    def header(self) -> dict[str, Any]:
        """Everything in the file but its `sections`."""
        return {
            "revision": REVISION,
            "device": self.device,
            "estate": self.estate,
            "former_estate": self.former_estate,
            "host": self.host,
            "delivery": vars(self.delivery),
        }

    @classmethod
    def parse(cls, text: str) -> StepList:
        """One unknown step refuses the whole list, before anything is changed."""
        try:
            document = json.loads(text)
            del document["revision"]
            delivery = Delivery(**document.pop("delivery"))
            sections: dict[Section, dict[str, Sequence[Step]]] = {
                Section(name): {
                    heading: [step_from_document(step) for step in steps]
                    for heading, steps in headings.items()
                }
                for name, headings in document.pop("sections").items()
            }
            return cls(**document, delivery=delivery, sections=sections)
        except (ValueError, KeyError, TypeError) as error:
            raise DeviceError(f"the list of steps is damaged: {error}") from None
