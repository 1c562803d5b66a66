<domain type="kvm">
  <name>film-001</name>
  <uuid>4ee31ea2-f67c-569a-b8d5-4c37e3198197</uuid>
  <memory unit="MiB">2048</memory>
  <vcpu>1</vcpu>
  <os firmware="efi">
    <type arch="x86_64" machine="q35">hvm</type>
  </os>
  <features>
    <acpi />
    <apic />
  </features>
  <cpu mode="host-model">
    <topology sockets="1" cores="1" threads="1" />
    <maxphysaddr mode="passthrough" />
  </cpu>
  <devices>
    <disk type="file" device="disk">
      <driver name="qemu" type="qcow2" />
      <source file="/var/lib/libvirt/images/hetero-iac/clones/film-001.qcow2" />
      <target dev="vda" bus="virtio" />
      <transient />
    </disk>
    <serial type="pty" />
    <input type="tablet" bus="usb" />
    <graphics type="vnc" autoport="yes" listen="127.0.0.1" />
    <video>
      <model type="virtio" heads="1" primary="yes" />
    </video>
    <hostdev mode="subsystem" type="pci" managed="yes">
      <source>
        <address domain="0x0000" bus="0x00" slot="0x00" function="0x0" />
      </source>
      <alias name="ua-hetero-gpu0" />
    </hostdev>
  </devices>
</domain>
