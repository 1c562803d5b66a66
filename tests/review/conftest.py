import pytest

from hetero_iac.changes.versions import plan_versions
from hetero_iac.review.diff.groups import make_diff


@pytest.fixture
def diff(workspace):
    def between(old, new):
        roots = workspace.write(old, "old.yaml"), workspace.write(new, "new.yaml")
        return make_diff(plan_versions(*roots))

    return between
