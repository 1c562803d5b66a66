"""The build's plan.json. Its links are serialized in batches, to save a large fabric's memory."""

from itertools import islice

from hetero_iac.plan.document import link_entries, plan_document
from hetero_iac.plan.model import Plan
from hetero_iac.render.formats import as_json

_LINKS_IN_A_BATCH = 128
_OPENING, _CLOSING = '\n  "links": [', "\n  ]"


def render_plan(plan: Plan) -> str:
    without_links = as_json(plan_document(plan, with_links=False))
    if not plan.all_links:
        return without_links
    before, _, after = without_links.partition(f"{_OPENING}]")
    pieces, entries, separator = [before], link_entries(plan), _OPENING
    while batch := list(islice(entries, _LINKS_IN_A_BATCH)):
        # Under the same key they get the same indent as in the whole document.
        text = as_json({"links": batch})
        pieces += (separator, text.removeprefix(f"{{{_OPENING}").removesuffix(f"{_CLOSING}\n}}\n"))
        separator = ","
    return "".join((*pieces, _CLOSING, after))
