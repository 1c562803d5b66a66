"""Workloads' files, read by their engines' own parsers."""

import pytest

from tests.support.lab import run
from tests.support.needs import ROOT, need, need_programs
from tests.support.specs import PIPELINE

pytestmark = pytest.mark.tools

FLINK = ROOT / ".tools/flink/pyflink"
SPARK = ROOT / ".tools/spark/pyspark"


@pytest.mark.parametrize("process", ["JM", "TM"])
def test_flink_can_size_its_jobmanager_and_its_taskmanagers(workspace, process):
    need_programs("java")
    need(FLINK.exists(), "needs Flink's jars, from scripts/install-lab")
    folder = workspace.compile(PIPELINE) / "workloads/ingest"
    # This is the call by which Flink's start scripts work out the JVM's options.
    java = ("java", "-classpath", f"{FLINK}/bin/bash-java-utils.jar:{FLINK}/lib/*")
    utility = ("org.apache.flink.runtime.util.bash.BashJavaUtils", f"GET_{process}_RESOURCE_PARAMS")
    assert "-Xmx" in run(*java, *utility, "--configDir", folder).stdout


def test_spark_runs_a_task_on_each_core_of_an_executor_with_one_gpu(workspace, monkeypatch):
    need_programs("java")
    need(SPARK.exists(), "needs Spark's jars, from scripts/install-lab")
    monkeypatch.syspath_prepend(next(SPARK.glob("python/lib/py4j-*.zip")))
    from py4j.java_gateway import JavaGateway

    (py4j,) = SPARK.glob("jars/py4j-*.jar")
    gateway = JavaGateway.launch_gateway(
        jarpath=str(py4j), classpath=f"{SPARK}/jars/*", die_on_exit=True
    )
    try:
        spark = gateway.jvm.org.apache.spark
        utilities = getattr(getattr(spark.util, "Utils$"), "MODULE$")
        profiles = getattr(getattr(spark.resource, "ResourceProfile$"), "MODULE$")
        file = workspace.compile(PIPELINE) / "workloads/feature-build/spark-defaults.conf"
        settings = spark.SparkConf(False).setAll(utilities.getPropertiesFromFile(str(file)))
        assert profiles.getOrCreateDefaultProfile(settings).maxTasksPerExecutor(settings) == 12
        profiles.clearDefaultProfile()
        settings.set("spark.task.resource.gpu.amount", "0.0834")  # a twelfth, rounded up
        assert profiles.getOrCreateDefaultProfile(settings).maxTasksPerExecutor(settings) == 11
    finally:
        gateway.shutdown()
