"""A stand-in Hyper-V host, which runs our functions in PowerShell."""

import subprocess
from pathlib import Path

from hetero_iac.device.commands import Completed
from tests.hypervisors.hosts import Host, Vm
from tests.support.needs import need_programs

POWERSHELL_STAND_IN = Path(__file__).parent / "stand_ins/hyper_v.ps1"


class HyperV(Host):
    kind, image = "hyper-v", "/D/gold (v1); a & é/gold.vhdx"
    profile = {"mode": "sriov", "gpu": "A16", "per_gpu": 4}
    starting = "Start-VM"
    process = None

    def furnish(self):
        need_programs("pwsh")
        self.state["vms"] = []
        for drive in "CD":
            (self.folder / drive).mkdir()
        for address, gpu in self.state["gpus"].items():
            instance = f"PCI\\VEN_10DE&DEV_25B6&SUBSYS_14A910DE&REV_A1\\4&{address[5:7]}&0&0000"
            gpu |= {"instance": instance.upper(), "enabled": True, "dismounted": False}
            gpu |= {"partitions": 16, "counts": [16, 8, 4, 2, 1], "problem": "CM_PROB_NONE"}
            gpu["name"] = "\\\\?\\" + instance.replace("\\", "#") + "#{064092b3}\\GPUPARAV"
            gpu["location"] = f"PCIROOT({address[5:7].upper()})#PCI(0100)#PCI(0000)"

    def execute(self, words, stdin, timeout):
        """One PowerShell serves all of a test's commands, since it is slow to start."""
        self.process = self.process or subprocess.Popen(
            ["pwsh", "-NoProfile", "-File", POWERSHELL_STAND_IN, self.folder, *words[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.save()
        print(stdin.strip(), file=self.process.stdin, flush=True)
        lines = []
        while (line := self.process.stdout.readline()) not in ("stand-in done\n", ""):
            lines.append(line)
        self.load()
        return Completed(0, "".join(lines))

    def close(self):
        if self.process:
            self.process.communicate()

    def reboot(self):
        for gpu in self.state["gpus"].values():
            gpu["problem"] = "CM_PROB_NONE"

    def write_image(self, content):
        self.workspace.write(content, self.image[1:])

    def add_vm(self, name):
        self.workspace.write("by hand", f"D/{name}.vhdx")
        vm = {"Id": f"{len(self.state['vms']) + 1:08}-0000-0000-0000-000000000000", "Name": name}
        vm |= {"State": "Off", "Notes": "Ask Kim", "Generation": 2, "ProcessorCount": 6}
        vm |= {"MemoryStartup": 1 << 32, "DynamicMemoryEnabled": True, "disk": f"D:\\{name}.vhdx"}
        self.state["vms"].append(vm | {"adapters": [], "devices": [], "partitions": []})

    def record(self, name):
        return next(vm for vm in self.state["vms"] if vm["Name"] == name)

    def stop(self, name):
        self.record(name)["State"] = "Off"

    def pause(self, name):
        self.record(name)["State"] = "Paused"

    def detach_disk(self, name):
        self.record(name)["disk"] = None

    def undefine(self, name):
        self.state["vms"].remove(self.record(name))

    def disk(self, name):
        return self.folder / self.record(name)["disk"].replace(":", "").replace("\\", "/")

    def disks(self):
        files = [*self.folder.glob("[CD]/**/clones/*.vhdx"), *self.folder.glob("D/*.vhdx")]
        return sorted(file.read_text() for file in files)

    def vms(self):
        gpus = {}
        for address, gpu in self.state["gpus"].items():
            gpus[gpu["location"]] = self.index(address), "passthrough"
            gpus[gpu["name"]] = self.index(address), f"1/{gpu['partitions']}"
        found = {}
        for vm in self.state["vms"]:
            mac = vlan = None
            for adapter in vm["adapters"]:
                mac, vlan = bytes.fromhex(adapter["MacAddress"]).hex(":"), adapter["vlan"] or None
            gpu = next((gpus[each] for each in vm["devices"] + vm["partitions"]), None)
            size = vm["ProcessorCount"], vm["MemoryStartup"] >> 20
            found[vm["Name"]] = Vm(
                vm["State"] == "Running", *size, vm["Generation"] == 2, mac, vlan, gpu
            )
        return found
