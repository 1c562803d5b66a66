# Written by hetero-iac from its spec. Changes made here are lost.
- set:
    system:
      hostname: net-leaf-01
      forwarding:
        ecmp-hash:
          source-ip: enabled
          destination-ip: enabled
          ip-protocol: enabled
          source-port: enabled
          destination-port: enabled
    interface:
      lo:
        type: loopback
        ipv4:
          address:
            198.18.0.1/32: {}
      swp1:
        type: swp
        link:
          breakout:
            2x:
              lanes-per-port: '4'
      swp1s0:
        type: swp
        description: gpu1 rail0
        link:
          state:
            up: {}
          mtu: 9216
          speed: 400G
          fec: rs
          auto-negotiate: disabled
        ipv4:
          address:
            198.19.0.0/31: {}
        qos:
          pfc-watchdog:
            state: enable
      swp1s1:
        type: swp
        description: gpu2 rail0
        link:
          state:
            up: {}
          mtu: 9216
          speed: 400G
          fec: rs
          auto-negotiate: disabled
        ipv4:
          address:
            198.19.0.2/31: {}
        qos:
          pfc-watchdog:
            state: enable
      swp64:
        type: swp
        link:
          breakout:
            2x:
              lanes-per-port: '4'
      swp64s0:
        type: swp
        description: net-spine-01 swp1s0
        link:
          state:
            up: {}
          mtu: 9216
          speed: 400G
          fec: rs
          auto-negotiate: disabled
        qos:
          pfc-watchdog:
            state: enable
      swp64s1:
        type: swp
        description: net-spine-02 swp1s0
        link:
          state:
            up: {}
          mtu: 9216
          speed: 400G
          fec: rs
          auto-negotiate: disabled
        qos:
          pfc-watchdog:
            state: enable
    router:
      bgp:
        state: enabled
        autonomous-system: 4200000000
        router-id: 198.18.0.1
    vrf:
      default:
        router:
          bgp:
            state: enabled
            path-selection:
              multipath:
                aspath-ignore: enabled
            address-family:
              ipv4-unicast:
                state: enabled
                multipaths:
                  ebgp: 128
                network:
                  198.18.0.1/32: {}
                  198.19.0.0/31: {}
                  198.19.0.2/31: {}
            neighbor:
              swp64s0:
                type: unnumbered
                remote-as: external
                description: net-spine-01
              swp64s1:
                type: unnumbered
                remote-as: external
                description: net-spine-02
    qos:
      roce:
        state: enabled
        mode: lossless
