---
argument_specs:
  main:
    short_description: Gather the devices' LLDP neighbours into one file
    description: The file is for C(hetero-iac check-cables).
    options:
      hetero_build:
        description: The folder that C(hetero-iac compile) wrote. It defaults to the playbook's parent.
        type: path
      hetero_os:
        description: For a switch, its OS, as the spec names it.
        type: str
        default: linux
      hetero_lldp_file:
        description: The file to write on the controller. The default is lldp.json beside the playbook.
        type: path
      hetero_lldp_raise_ports:
        description: Whether ports of plain Linux that are down are brought up while they are read.
        type: bool
        default: false
      hetero_lldp_wait:
        description: The seconds that a device gets to hear its neighbours, once lldpd has been started.
        type: int
        default: 35
