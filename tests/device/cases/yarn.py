"""The files and commands follow UsingGpus.md and CapacityScheduler.md in apache/hadoop."""

from hetero_iac.device.steps.yarn import ExecutorModule, XmlInclude, YarnQueues
from tests.device.cases import Case

INCLUDE = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="/ours.xml"/>'
REFRESH = "runuser -u yarn -- yarn rmadmin -refreshQueues"
QUEUES = "/etc/hadoop/conf/capacity-scheduler.xml"

CASES = [
    Case(
        XmlInclude("/site.xml", "/ours.xml"),
        "included is no",
        files={"/site.xml": "<configuration></configuration>\n"},
        writes={"/site.xml": f"<configuration>\n{INCLUDE}\n</configuration>\n"},
        undo_writes={"/site.xml": "<configuration>\n</configuration>\n"},
    ),
    Case(
        ExecutorModule("/executor.cfg", "gpu"),
        "present is no",
        files={"/executor.cfg": "min.user.id=1000"},
        writes={"/executor.cfg": "min.user.id=1000\n[gpu]\nmodule.enabled=true\n"},
    ),
    Case(
        YarnQueues("abc"),
        "the loaded digest is none, not abc",
        files={QUEUES: "<configuration></configuration>"},
        runs=[REFRESH],
    ),
]
