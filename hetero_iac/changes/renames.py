"""Which devices and fabrics of the old plan are those of the new one, under another name."""

from hetero_iac.plan.model import Plan


class Renames:
    """Gives the new name for a name of either plan."""

    def __init__(self, old: Plan, new: Plan) -> None:
        # The key may stay in a spec long after the rename, and then says nothing about this change.
        self._devices = {
            former: name
            for name, device in new.devices.items()
            if (former := device.renamed_from) in old.devices and name not in old.devices
        }
        self._fabrics = {
            former: name
            for name, fabric in new.spec.fabrics.items()
            if (former := fabric.renamed_from) in old.fabrics and name not in old.fabrics
        }

    def device(self, name: str) -> str:
        return self._devices.get(name, name)

    def fabric(self, name: str) -> str:
        return self._fabrics.get(name, name)
