"""InfiniBand's discovery, as the views that LLDP would give.

An unmanaged switch does not know its name. It is taken for the planned one that most of its
neighbours say it is, starting from the hosts, whose GUIDs are known.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from hetero_iac.observe.cables.gathered import Neighbour, OwnPort, PortState, View
from hetero_iac.observe.estate import Estate
from hetero_iac.observe.hardware_facts import SubnetCable, SubnetSwitch
from hetero_iac.plan.model import End, Link, Switch

Place = tuple[str, str]
"""A device and its port, by the plan's names."""


class Subnets:
    def __init__(self, estate: Estate, links: list[Link]) -> None:
        self._plan = estate.plan
        self._found: dict[str, SubnetSwitch] = {}
        for facts in estate.devices.values():
            # A port that is cut off from the rest discovers less, so the larger view wins.
            for switches in facts.get("subnets", {}).values():
                for guid, switch in switches.items():
                    known = self._found.get(guid)
                    if not known or len(switch["cables"]) > len(known["cables"]):
                        self._found[guid] = switch
        self._planned: dict[Place, End] = {}
        self._ends: dict[str, list[End]] = defaultdict(list)
        self._adapters: dict[str, Place] = {}
        self.views: dict[str, View] = {}
        self.speeds: dict[Place, int] = {}
        """The Mb/s of each switch port that has a link."""
        for link in links:
            self._planned |= {link.a.device_and_port: link.b, link.b.device_and_port: link.a}
            self._ends[link.a.device].append(link.a)
            self._ends[link.b.device].append(link.b)
            if link.nic and (found := estate.rdma_device(link.nic)) and "guid" in found[1]:
                self._adapters[found[1]["guid"]] = link.a.device_and_port
                state = PortState.NO_LINK if found[1].get("state") == "down" else PortState.UP
                view = self.views.setdefault(link.a.device, View(system=link.a.device))
                view.ports[link.a.port] = OwnPort(state=state, id=link.a.port)
        self._names: dict[str, str] = {}
        self._identify_switches()
        for guid, name in self._names.items():
            self.views[name] = self._view(guid, self._plan.switches[name])

    def _identify_switches(self) -> None:
        """Names the switches tier by tier. The switch with the most votes for a name gets it."""
        votes = Counter(
            (guid, switch["description"])
            for guid, switch in self._found.items()
            if switch["description"] in self._ends and switch["description"] in self._plan.switches
        )
        while votes := votes or Counter(self._votes()):
            taken = set(self._names.values())
            for (guid, name), _ in votes.most_common():
                if guid not in self._names and name not in taken:
                    self._names[guid] = name
                    taken.add(name)
            votes = Counter()

    def _votes(self) -> Iterator[tuple[str, str]]:
        taken = set(self._names.values())
        for guid in sorted(self._found.keys() - self._names.keys()):
            for cable in self._found[guid]["cables"]:
                far = self._far_end(cable)
                near = self._planned.get(far) if far else None
                if near and near.device in self._plan.switches and near.device not in taken:
                    yield guid, near.device

    def _far_end(self, cable: SubnetCable) -> Place | None:
        if "far_port" not in cable:
            return self._adapters.get(cable["guid"])
        name = self._names.get(cable["guid"])
        return (name, self._port_name(cable["guid"], cable["far_port"])) if name else None

    def _port_name(self, guid: str, number: int) -> str:
        """Ports are numbered cage by cage, as many to a cage as the switch's profile allows."""
        name = self._names[guid]
        panel = self._plan.switches[name].panel
        ways = max(1, self._found[guid]["ports"] // len(panel.main_cages))
        cage, part = divmod(number - 1, ways)
        for end in self._ends[name]:
            port = end.position
            if port and port.cage == cage + 1 and port.part * ways == part * port.ways:
                return end.port
        unplanned = panel.whole(1)._replace(cage=cage + 1, ways=ways, part=part)
        is_named = cage + 1 in panel.banks and (ways == 1 or ways in panel.splits(cage + 1))
        return panel.name(unplanned) if is_named else f"port {number}"

    def _view(self, guid: str, switch: Switch) -> View:
        view = View(os=switch.os, system=switch.name)
        for end in self._ends[switch.name]:
            view.ports[end.port] = OwnPort(state=PortState.NO_LINK, id=end.port)
        for cable in self._found[guid]["cables"]:
            port = self._port_name(guid, cable["port"])
            view.ports[port] = OwnPort(id=port)
            if "speed" in cable:
                self.speeds[switch.name, port] = cable["speed"]
            # An adapter's description is usually its host's name and its own.
            system, _, adapter = cable["description"].partition(" ")
            stranger = (cable["description"], "") if "far_port" in cable else (system, adapter)
            device, far_port = self._far_end(cable) or stranger
            view.neighbours.append(Neighbour(on=port, system=device, port=far_port))
        return view
