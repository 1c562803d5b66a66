"""One stage of gathering LLDP neighbours. See the module for the documentation."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.program import ProgramAction, task_result

_ARGUMENTS = {
    "stage": {"type": "str", "choices": ["start", "read", "lower"], "required": True},
    "os": {"type": "str", "default": "linux"},
    "raise_ports": {"type": "bool", "default": False},
    "ports": {"type": "list", "elements": "str", "default": []},
}


class ActionModule(ProgramAction):
    _supports_check_mode = False

    def carry_out(self) -> dict[str, Any]:
        _, arguments = self.validate_argument_spec(_ARGUMENTS)
        message = {"name": self.task_vars["inventory_hostname"], **arguments}
        if runner := self.eapi_runner():
            program = self.import_on_controller("lldp_request")
            return task_result([program.answer(message, runner, driver="eos-eapi")])
        return task_result([self.call_on_device("lldp_request", message)])
