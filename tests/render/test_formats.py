"""The quick serializers give the same text as the libraries' general ones."""

import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hetero_iac.catalog.platform_names import Os
from hetero_iac.plan.document import plan_document
from hetero_iac.render.formats import as_json
from hetero_iac.render.plan_file import render_plan
from hetero_iac.render.yaml_text import dump_yaml
from hetero_iac.spec.estate import State
from tests.backends.test_serializers import SYNTAX, texts
from tests.support.specs import fabric

scalars = texts | st.integers(-(2**40), 2**40) | st.sampled_from([None, True, False, 0.5, 1.0])
documents = st.recursive(
    st.dictionaries(texts, scalars, max_size=3),
    lambda inner: st.lists(inner | scalars, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)


class WithoutAliases(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


@settings(max_examples=200, derandomize=True, deadline=None)
@given(documents)
@example({"equal, but of three types": [1, True, 1.0], 1: ("1", "True", "1.0")})
@example([{text: text for text in SYNTAX}] * 2)
def test_yaml_is_that_of_safe_dump(document):
    options = {"sort_keys": False, "allow_unicode": True, "width": 1 << 20}
    assert dump_yaml(document) == yaml.dump(document, Dumper=WithoutAliases, **options)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(documents)
@example({text: text for text in SYNTAX})
@example({Os("eos"): [Os("frr"), State.FAILED], 26: ()})
def test_json_is_that_of_the_standard_library(document):
    expected = json.dumps(document, indent=2) + "\n"
    assert as_json(document).replace("\x7f", r"\u007f") == expected


@pytest.mark.parametrize("nodes", [0, 1, 64, 200])
def test_plan_json_is_the_same_in_batches_as_whole(workspace, nodes):
    plan = workspace.plan(fabric(nodes) if nodes else {"version": 1, "name": "empty"})
    assert render_plan(plan) == as_json(plan_document(plan))
