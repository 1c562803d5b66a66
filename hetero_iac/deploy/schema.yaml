# The provider's package schema. Each setting and property has its type and its description.
# The properties that a preview spells out are in render/pulumi_settings.py.

config:
  approve: [texts, "The disruptive actions that may be taken, such as `reboot:gpu001`."]
  part: [texts, "The parts of the estate that this stack applies, such as `fabric:compute`."]
  workers: [texts, "The hosts that run Ansible for this stack, over SSH."]
  bgp_timeout: [integer, "The seconds to wait for BGP sessions."]
  rollback_after: [integer, "The seconds after which a switch reverts an unconfirmed push."]
  keep_sessions: [boolean, "False lets a push stand that loses BGP sessions or probes."]
  subnet_timeout: [integer, "The seconds to wait for an InfiniBand subnet."]
  shutdown_timeout: [integer, "The seconds that a desktop gets to shut down."]
  restart_timeout: [integer, "The seconds to wait for a device that reboots."]
  install_timeout: [integer, "The seconds to wait for a node's install."]
  task_timeout: [integer, "The seconds to wait for a task of vCenter or Proxmox VE."]

properties:
  build: [string, "The build's folder, relative to the Pulumi project."]
  spec: [string, "The spec's path, which a refresh compiles."]
  lab: [string, "The id of the lab that the resource was applied in."]
  address: [string, "The device's address on the management network."]
  serial: [string, "The device's serial number. A new one configures it afresh."]
  mac: [string, "The MAC address of the device's management port."]
  firstBoot: [string, "A new device gets a first-boot `script`, or an `install`."]
  installApproved: [boolean, "True while the stack approves installing the device."]
  files: [object, "The digest of each of the device's files, by its path."]
  change: [object, "The last update, in words. The provider sets it."]
  role: [string, "The switch's tier."]
  model: [string, "The device's model in the catalog."]
  os: [string, "The switch's operating system."]
  host: [string, "The node that the DPU is in."]
  switches: [integer, "The number of switches whose routing is read back."]
  digest: [string, "One digest of all the devices that the resource stands for."]
  context: [string, "The kubectl context of the cluster."]
  kubeconfig: [string, "The path of the cluster's kubeconfig file."]
  manifest: [object, "The Kubernetes object that is applied."]
  scheduler: [string, "The kind of scheduler that reads the object."]
  min_version: [string, "The oldest release of the scheduler that takes the object."]
  consent: [string, "The approval that is needed if the site has its own settings there."]
  windows: [object, "The object's settings for each window of the day."]
  timezone: [string, "The time zone of the windows."]
  descendants: [object, "The quotas of the queues below this one."]
  follows: [string, "The queue whose window decides the number of replicas."]
  fixed: [string, "The digest of what cannot change in place. A new one replaces the object."]
  awaits: [string, "The custom resource definition that must exist first."]
  group: [string, "The node group's name."]
  cordoned: [texts, "The nodes that are in maintenance."]
  failed: [texts, "The nodes that have failed. They are cordoned if the cluster has them."]
  labels: [object, "The labels of all the group's nodes."]
  node_labels: [object, "The labels of single nodes, by node."]
  drift: [texts, "The differences that the last refresh found."]
  owner: [string, "The mark by which the resource knows its Kubernetes objects."]

# The properties that several kinds of resource share.
groups:
  played: [build, spec, change]
  device: [build, spec, change, address, serial, mac, files, firstBoot, installApproved]
  switch: [role, model, os]
  node: [state, mtu, links, tenant, driver, mig, fpgaShell, xrt, bitstream, firmware]
  object: [context, kubeconfig, manifest]

resources:
  hetero:rollout:Wave:
    description: A barrier between two waves of an update. It exists only in the state.
  hetero:management:Server:
    description: The node that serves DHCP, DNS and boot files.
    groups: [device]
  hetero:management:Switch:
    description: A switch of the out-of-band management network.
    groups: [device, switch]
  hetero:management:FirstBoot:
    description: A new device's first boot, until it can be logged in to.
    groups: [device, switch]
    inputs: [host]
  hetero:fabric:Switch:
    description: A leaf, spine or core switch.
    groups: [device, switch]
    inputs: [state, mtu, asn, loopback, peering, fec, loadBalancing, losslessPriorities, links]
  hetero:fabric:Routing:
    description: The check that all of a fabric's BGP sessions are up.
    groups: [played]
    inputs: [switches, digest]
  hetero:fabric:Partitions:
    description: The InfiniBand partitions of tenants.
    groups: [played]
    inputs: [digest]
    own:
      nodes: [integer, "The number of nodes whose partitions are set."]
  hetero:dpu:Dpu:
    description: A DPU's own system.
    groups: [device]
    inputs: [host, model, state, firmware, image]
  hetero:compute:Node:
    description: A Linux server, with its NICs and accelerators.
    groups: [device, node]
  hetero:vdi:Hypervisor:
    description: A host of desktops, without the desktops themselves.
    groups: [device, node]
  hetero:vdi:Desktops:
    description: All the desktops of one host.
    groups: [device]
    inputs:
      [state, desktops, names, migration, persistent, storage, localDisks, vcpus, memory, vgpu, images]
  hetero:scheduling:NodeGroup:
    description: The labels and cordons of one group's Kubernetes nodes.
    inputs: [context, kubeconfig, group, cordoned, failed, labels, node_labels]
    own:
      nodes: [texts, "The Kubernetes names of the group's nodes."]
  hetero:scheduling:Config:
    description: Volcano's own configuration.
    groups: [object]
    inputs: [scheduler, min_version, consent]
  hetero:scheduling:Queue:
    description: A queue of Volcano or Kueue.
    groups: [object]
    inputs: [scheduler, min_version, descendants, windows, timezone]
  hetero:scheduling:Cohort:
    description: The Kueue cohort of a whole scheduler.
    groups: [object]
    inputs: [windows, timezone]
  hetero:scheduling:Workload:
    description: "An object of a workload that has `apply: true`."
    groups: [object]
    inputs: [windows, timezone, follows, fixed]
  hetero:scheduling:NicClusterPolicy:
    description: The Network Operator's device plugins for RDMA.
    groups: [object]
    inputs: [consent]
  hetero:scheduling:PodAddresses:
    description: The pods' addresses on one rail.
    groups: [object]
    inputs: [awaits]
  hetero:scheduling:ComputeDomain:
    description: An NVLink domain, for NVIDIA's DRA driver.
    groups: [object]
  hetero:scheduling:GpuConfig:
    description: The MIG or time-slicing configuration of GPU nodes.
    groups: [object]
  hetero:scheduling:HyperNode:
    description: One level of the fabric's topology, for Volcano.
    groups: [object]
  hetero:scheduling:LocalQueue:
    description: A namespace's way into a Kueue queue.
    groups: [object]
  hetero:scheduling:PodNetwork:
    description: The SR-IOV network that attaches pods to one rail.
    groups: [object]
  hetero:scheduling:PriorityClass:
    description: The priority of a Kueue queue's workloads.
    groups: [object]
  hetero:scheduling:ResourceFlavor:
    description: One kind of node, for Kueue.
    groups: [object]
  hetero:scheduling:Schedule:
    description: An object that switches quotas between the day's windows.
    groups: [object]
  hetero:scheduling:Topology:
    description: The levels of the fabric's topology, for Kueue.
    groups: [object]
