"""Probes a fabric from one of its hosts. See the module for the documentation."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.program import ProgramAction, task_result

_ARGUMENTS = {
    "pairs": {"type": "list", "elements": "list", "default": []},
    "flows_per_pair": {"type": "int", "default": 2},
    "flows": {"type": "list", "elements": "list", "default": []},
    "timeout": {"type": "int", "default": 0},
}


class ActionModule(ProgramAction):
    def carry_out(self) -> dict[str, Any]:
        _, arguments = self.validate_argument_spec(_ARGUMENTS)
        message = {"name": self._task.delegate_to or self.task_vars["inventory_hostname"]}
        return task_result([self.call_on_device("probe_request", message | arguments)])
