"""`diff` reports an edit of any key of a spec."""

import pytest

from hetero_iac.changes.versions import plan_versions
from hetero_iac.review.diff.groups import make_diff
from hetero_iac.spec.estate import Catalog
from tests.review.key_edits import EDITS, EDITS_IN_PAIRS, NOT_SETTINGS
from tests.support.keys import keys_on, spec_models
from tests.support.workspace import edited

CASES = [(spec, {path: value}) for spec, edits in EDITS for path, value in edits.items()]
CASES += EDITS_IN_PAIRS
PATHS = [list(edit)[-1] for _, edit in CASES]


@pytest.mark.parametrize(("spec", "edit"), CASES, ids=PATHS)
def test_an_edit_is_a_change(workspace, spec, edit):
    roots = workspace.write(spec, "old.yaml"), workspace.write(edited(spec, edit), "new.yaml")
    assert make_diff(plan_versions(*roots)).groups


def test_every_key_has_an_edit():
    """An entry of `catalog` is compared whole, so one edit of each kind stands for its keys."""
    models = [*spec_models(skip=[Catalog]), Catalog]
    edited_keys = {key for path in PATHS for key in keys_on(path)}
    lacking = {
        f"{model.__name__}.{key}"
        for model in models
        for key in model.key_types()
        if (model, key) not in edited_keys
    }
    assert lacking == NOT_SETTINGS, "add an edit of each new key to tests/review/key_edits.py"
