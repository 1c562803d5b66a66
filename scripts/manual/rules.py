"""docs/rules.md, from the rules' docstrings."""

from collections import defaultdict

from hetero_iac.rules import explanations
from scripts.manual.markdown import page, table

_INTRODUCTION = """\
# Rules

Every finding has one of these names; `hetero-iac explain RULE` prints its entry. An error that
rests on an unverified figure of the catalog is reported as a warning. [Waivers](gitops.md#waivers)
accept the findings of the rules that allow it."""
_TITLES = {"dpus": "DPUs"}


def rules_page() -> str:
    rows = defaultdict(list)
    for each in explanations().values():
        title = _TITLES.get(each.topic) or each.topic.replace("_", " ").capitalize()
        waivable = "yes" if each.waivable else "no"
        rows[title].append((f"`{each.name}`", each.severity, waivable, each.text))
    sections = (
        f"## {title}\n\n{table(('Rule', 'Severity', 'Waivable', 'Finds'), rows[title])}"
        for title in sorted(rows, key=str.lower)
    )
    return page(_INTRODUCTION, *sections)
