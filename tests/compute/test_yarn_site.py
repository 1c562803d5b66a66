"""Updates of a ResourceManager's queues, against a stand-in for it."""

from xml.etree import ElementTree

from hetero_iac.device.commands import Completed
from hetero_iac.device.request import Request, serve
from hetero_iac.device.step_list import FILE_NAME
from tests.device.cases.yarn import QUEUES, REFRESH
from tests.device.fakes import CommandTable, failure, write_files
from tests.support.specs import PIPELINE
from tests.support.workspace import edited

ROOT = "yarn.scheduler.capacity.root"
STOCK = f"""<?xml version="1.0"?><configuration>
<property><name>{ROOT}.queues</name><value>default</value></property>
</configuration>"""


def test_queues_are_stopped_as_they_leave_and_the_sites_only_with_consent(workspace, tmp_path):
    root, running = tmp_path / "root", {"default"}
    site = {QUEUES: STOCK, "/etc/hadoop/conf/yarn-site.xml": "<configuration></configuration>"}
    write_files(root, site)

    def refresh():
        """The rule is CapacitySchedulerConfigValidator.validateQueueHierarchy's."""
        entries = ElementTree.parse(root / QUEUES[1:]).getroot()
        values = {entry.findtext("name"): entry.findtext("value") for entry in entries}
        queues = set(values[f"{ROOT}.queues"].split(","))
        if any(values.get(f"{ROOT}.{name}.state") != "STOPPED" for name in running - queues):
            return failure("the queue is not yet in stopped state")
        running.clear()
        running.update(queues)
        return Completed(0)

    systemd = {"systemctl daemon-reload": "", "systemctl is-enabled hetero-iac.service": "enabled"}
    commands = CommandTable(systemd | {REFRESH: refresh})

    def update(spec, *approved):
        built = workspace.build(spec).items()
        files = {p.removeprefix("hosts/rm01"): t for p, t in built if p.startswith("hosts/rm01/")}
        steps_file = next(path for path in files if path.endswith(FILE_NAME))
        result = serve(Request(steps_file, files, approved=approved), commands, root)["device"]
        assert (root / QUEUES[1:]).read_text() == (STOCK if result["pending"] else files[QUEUES])
        return " ".join(result["failures"] + result["pending"])

    more = edited(PIPELINE, {"queues.adhoc": {"scheduler": "offline"}})
    assert "root.default; approve take-over:rm01" in update(more)
    assert (update(more, "take-over:rm01"), running) == ("", {"adhoc", "features"})
    assert (update(PIPELINE), running) == ("", {"features"})
