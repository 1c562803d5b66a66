"""What the tests of `diff` share."""

from hetero_iac.review.diff.document import as_document
from hetero_iac.review.diff.text import as_text
from tests.support.specs import boards, desktops

LEAF, SPINE = "compute-leaf-01", "compute-spine-01"
F, GUARD, OFFICE = "fabrics.compute", "dpus.guard", "desktop_pools.office"
ROCE = {"dscp": 26, "priority": 3, "ecn": {"min": "150KB", "max": "1.5MB"}}
VDI = desktops(boards("A16"), 2, cad=(4, "A16-4Q"))


def text(diff, **options):
    return as_text(diff, **{"lines": False, "full": False} | options)


def worst(diff):
    return as_document(diff, lines=False)["changes"][0]


# The spec, the edit, and the worst change: its impact, kind and names.
