"""Workloads' files, read by their engines' own parsers."""

import pytest

from tests.support.lab import run
from tests.support.needs import ROOT, need, need_programs
from tests.support.specs import PIPELINE

pytestmark = pytest.mark.tools

FLINK = ROOT / ".tools/flink/pyflink"


@pytest.mark.parametrize("process", ["JM", "TM"])
def test_flink_can_size_its_jobmanager_and_its_taskmanagers(workspace, process):
    need_programs("java")
    need(FLINK.exists(), "needs Flink's jars, from scripts/install-lab")
    folder = workspace.compile(PIPELINE) / "workloads/ingest"
    # This is the call by which Flink's start scripts work out the JVM's options.
    java = ("java", "-classpath", f"{FLINK}/bin/bash-java-utils.jar:{FLINK}/lib/*")
    utility = ("org.apache.flink.runtime.util.bash.BashJavaUtils", f"GET_{process}_RESOURCE_PARAMS")
    assert "-Xmx" in run(*java, *utility, "--configDir", folder).stdout
