"""What a scheduler on Kubernetes needs done to the live cluster before an object is applied.

An object's property `scheduler` names the module, whose `prepare` is then called.
"""

from typing import Protocol

from hetero_iac.render.schedulers.kubernetes import Manifest


class Kubectl(Protocol):
    def __call__(self, *arguments: str) -> dict[str, Manifest]:
        """Run kubectl in the scheduler's context, and give the objects that it prints, by name."""
