"""`cables.csv` and `parts.csv`.

No cell holds free text: each is a figure or a checked name, which cannot start a formula.
"""

import csv
import io
from collections.abc import Iterable, Sequence

from hetero_iac.plan.model import Link, Plan
from hetero_iac.review.report.parts import Part
from hetero_iac.rules.fabric.origins import medium_of

_CABLE_COLUMNS = (
    *("fabric", "a_device", "a_port", "b_device", "b_port", "a_address", "b_address"),
    *("speed", "lanes", "length", "medium", "a_rack", "b_rack"),
)


def cable_sheet(plan: Plan) -> str:
    """A row for each logical link. Fabrics can name the file as their `cables`."""

    def row(link: Link) -> Sequence[object]:
        lower = plan.nodes[link.nic.host] if link.nic else plan.switches[link.a.device]
        addresses = (link.addresses_at(end.device) for end in (link.a, link.b))
        return (
            *(link.fabric, link.a.device, link.a.port, link.b.device, link.b.port),
            *(own.local_cidr if own else None for own in addresses),
            *(f"{link.speed}G", link.lanes, f"{link.length:.12g}m", medium_of(plan, link)),
            *(lower.rack, plan.switches[link.b.device].rack),
        )

    return _as_csv(_CABLE_COLUMNS, map(row, plan.links))


def part_sheet(parts: Iterable[Part]) -> str:
    return _as_csv(Part._fields, parts)


def _as_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows(rows)
    return text.getvalue()
