"""An estate that crosses the features that the lock covers, and the edits that people make to it.

It remembers each device's first name, so that plans can be compared without their locks.
"""

import copy

from hetero_iac.review.report.sheets import cable_sheet
from tests.support.specs import boards, whole

_SWITCH = {"model": "SN5600", "os": "frr"}
_PROFILES = {
    "either": {"mode": "vgpu", "type": ["T4-4Q", "A10-4Q"]},
    "large": {"mode": "vgpu", "type": ["A10-12Q", "T4-8Q"]},
    "whole": whole("T4"),
}
GROWTH = ("add_node", "add_hypervisor", "add_pool", "grow_pool", "add_spine")
SHRINKING = ("remove_node", "remove_spine", "shrink_pool", "remove_pool", "close_hypervisor")
REWORDING = ("reorder", "list_the_cables", "drop_old_names")
RENAMES = ("rename_estate", "rename_fabric", "rename_host", "rename_switch")


class RandomEstate:
    def __init__(self, random):
        self.random, self.branch, self.made, self.first_names = random, "", 10, {}
        self.named = random.random() < 0.7
        fabric = {
            "transport": "ethernet",
            "speed": "200G",
            "rails": 2,
            "nodes_per_group": 12,
            "oversubscription": "6:1",
            "peering": random.choice(["numbered", "numbered", "unnumbered"]),
            "leaf": _SWITCH | ({"names": ["l1", "l2"]} if self.named else {}),
            "spine": _SWITCH | ({"names": ["s1", "s2"]} if self.named else {"count": 2}),
            "addresses": {
                "loopbacks": "10.0.0.0/24",
                "links": "10.1.0.0/24",
                "hosts": "10.2.0.0/24",
            },
        }
        nics = {"f": {"interfaces": ["e0", "e1"]}}
        storage = {"path": "/srv/vdi", "shared": random.random() < 0.5}
        self.spec = {
            "version": 1,
            "name": "site",
            "fabrics": {"f": fabric},
            "nodes": {
                "cpu": {"hosts": ["n1", "n2", "n3"], "nics": nics, "racks": ["r1", "r2"]},
                "vdi": {
                    "hosts": ["v4", "v5"],
                    "cores": 32,
                    "memory": "256GiB",
                    "gpus": [boards("T4"), boards("A10")],
                    "hypervisor": {"storage": storage, "mixed_sizes": random.random() < 0.3},
                    "nics": copy.deepcopy(nics),
                },
            },
            "vgpu_profiles": _PROFILES,
            "desktop_pools": {},
            "devices": {},
            # Cables come one at a time, so a list is not always balanced.
            "waivers": [{"rule": "oversubscribed", "reason": "growing"}],
        }
        self.add_pool(profile="either")

    def fork(self, branch):
        other = copy.copy(self)
        other.spec, other.first_names = copy.deepcopy(self.spec), dict(self.first_names)
        other.branch = branch
        return other

    def allocations(self, plan):
        """Gives all that must not move, with everything under its first name."""

        def first(name):
            return self.first_names.get(name, name)

        found = {first(name): (s.asn, s.loopback) for name, s in plan.switches.items()}
        found |= {first(name): node.rack for name, node in plan.nodes.items()}
        for link in plan.links:
            far_end = first(link.b.device), link.b.port
            found[first(link.a.device), link.a.port] = far_end, link.a_address
        found |= {(d.name, "identity"): (first(d.host), d.uuid, d.mac) for d in plan.desktops}
        for pool in plan.pools.values():
            for name, seat in pool.seats.items():
                share = seat.share and seat.share.label
                mdev = plan.stable_uuid(f"mdev/{name}")
                found[name, "seat"] = first(seat.host), seat.gpu, share, seat.start, mdev
        return found

    @property
    def _fabric(self):
        (fabric,) = self.spec["fabrics"].values()
        return fabric

    def _fresh(self, prefix):
        self.made += 1
        return f"{prefix}{self.branch}{self.made}"

    def _add_host(self, group, prefix):
        hosts = self.spec["nodes"][group]["hosts"]
        hosts.insert(self.random.randint(0, len(hosts)), host := self._fresh(prefix))
        if "cables" in self._fabric:
            for rail, leaf in enumerate(self._fabric["leaf"]["names"]):
                self._add_cable(host, f"e{rail}", leaf, self._free_port(leaf, range(1, 9)))

    def _add_cable(self, *cells):
        columns = ("a_device", "a_port", "b_device", "b_port")
        self._fabric["cables"].append(dict(zip(columns, cells, strict=True), lanes=2))

    def _free_port(self, switch, cages):
        rows = self._fabric["cables"]
        used = {
            row[f"{end}_port"] for row in rows for end in "ab" if row[f"{end}_device"] == switch
        }
        ports = (f"swp{cage}s{part}" for cage in cages for part in range(4))
        return next(port for port in ports if port not in used)

    def add_node(self):
        self._add_host("cpu", "n")

    def add_hypervisor(self):
        self._add_host("vdi", "v")

    def add_spine(self):
        if not self.named:
            self._fabric["spine"]["count"] += 1
            return
        self._fabric["spine"]["names"].append(spine := self._fresh("s"))
        for part, leaf in enumerate(self._fabric["leaf"]["names"]):
            if "cables" in self._fabric:
                self._add_cable(leaf, self._free_port(leaf, (64, 63)), spine, f"swp1s{part}")

    def add_pool(self, profile=None):
        pool = {"nodes": "vdi", "vcpus": 1, "memory": "2GiB", "image": "/base.qcow2"}
        pool["profile"] = profile or self.random.choice(list(_PROFILES))
        pool |= {"count": self.random.randint(1, 3), "persistent": self.random.random() < 0.4}
        if self.random.random() < 0.3:
            pool["concurrent"] = 1
        self.spec["desktop_pools"][self._fresh("p")] = pool

    def _some_pool(self):
        return self.random.choice(list(self.spec["desktop_pools"].values()))

    def grow_pool(self):
        self._some_pool()["count"] += self.random.randint(1, 3)

    def shrink_pool(self):
        pool = self._some_pool()
        pool["count"] = max(1, pool["count"] - 2)

    def remove_pool(self):
        if len(pools := self.spec["desktop_pools"]) > 1:
            del pools[self.random.choice(list(pools))]

    def remove_spine(self):
        if self.named and len(spines := self._fabric["spine"]["names"]) > 2:
            self.spec["devices"].pop(spine := spines.pop(), None)
            if rows := self._fabric.get("cables"):
                rows[:] = [row for row in rows if row["b_device"] != spine]

    def remove_node(self):
        if len(hosts := self.spec["nodes"]["cpu"]["hosts"]) > 1:
            hosts.remove(host := self.random.choice(hosts))
            self.spec["devices"].pop(host, None)
            if rows := self._fabric.get("cables"):
                rows[:] = [row for row in rows if row["a_device"] != host]

    def close_hypervisor(self):
        host = self.random.choice(self.spec["nodes"]["vdi"]["hosts"])
        state = self.random.choice(["maintenance", "failed"])
        self.spec["devices"].setdefault(host, {})["state"] = state

    def reorder(self):
        for group in self.spec["nodes"].values():
            self.random.shuffle(group["hosts"])
        for section in ("nodes", "desktop_pools"):
            self.spec[section] = dict(reversed(self.spec[section].items()))
        self.random.shuffle(self._fabric.get("cables", []))

    def list_the_cables(self, plan):
        if self.named and "cables" not in self._fabric:
            del self._fabric["nodes_per_group"]
            self._fabric["cables"] = []
            for row in cable_sheet(plan).splitlines()[1:]:
                self._add_cable(*row.split(",")[1:5])

    def drop_old_names(self):
        for holder in (self.spec, self._fabric, *self.spec["devices"].values()):
            holder.pop("renamed_from", None)

    # Each of these gives the mapping that should get `renamed_from`, and the old name.

    def rename_estate(self):
        old, self.spec["name"] = self.spec["name"], self._fresh("site")
        return self.spec, old

    def rename_fabric(self):
        (old,), new = self.spec["fabrics"], self._fresh("f")
        for holder in (self.spec["fabrics"], *(g["nics"] for g in self.spec["nodes"].values())):
            holder[new] = holder.pop(old)
        return self._fabric, old

    def rename_host(self):
        return self._rename_device(self.spec["nodes"][self.random.choice(["cpu", "vdi"])]["hosts"])

    def rename_switch(self):
        if not self.named:
            return self.rename_host()
        return self._rename_device(self._fabric[self.random.choice(["leaf", "spine"])]["names"])

    def _rename_device(self, names):
        index = self.random.randrange(len(names))
        old = names[index]
        new = names[index] = f"x{old}"
        self.first_names[new] = self.first_names.get(old, old)
        for row in self._fabric.get("cables", ()):
            row.update({column: new for column, cell in row.items() if cell == old})
        devices = self.spec["devices"]
        devices[new] = devices.pop(old, {})
        return devices[new], old
