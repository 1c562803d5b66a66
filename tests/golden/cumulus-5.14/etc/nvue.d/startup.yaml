# Written by hetero-iac from its spec. Changes made here are lost.
- set:
    system:
      hostname: net-leaf-02
      forwarding:
        ecmp-hash:
          source-ip: 'on'
          destination-ip: 'on'
          ip-protocol: 'on'
          source-port: 'on'
          destination-port: 'on'
    interface:
      lo:
        type: loopback
        ip:
          address:
            198.18.0.2/32: {}
      swp1:
        type: swp
        link:
          breakout:
            4x:
              lanes-per-port: '2'
      swp1s0:
        type: swp
        description: gpu3 rail0
        link:
          state:
            up: {}
          mtu: 9216
          speed: 200G
          fec: rs
          auto-negotiate: 'off'
        ip:
          address:
            198.19.0.4/31: {}
        qos:
          pfc-watchdog:
            state: enable
          pfc:
            profile: hetero-5m
      swp64:
        type: swp
        link:
          breakout:
            4x:
              lanes-per-port: '2'
      swp64s0:
        type: swp
        description: net-spine-01 swp1s1
        link:
          state:
            up: {}
          mtu: 9216
          speed: 200G
          fec: rs
          auto-negotiate: 'off'
        qos:
          pfc-watchdog:
            state: enable
          pfc:
            profile: hetero-40m
      swp64s1:
        type: swp
        description: net-spine-02 swp1s1
        link:
          state:
            up: {}
          mtu: 9216
          speed: 200G
          fec: rs
          auto-negotiate: 'off'
        qos:
          pfc-watchdog:
            state: enable
          pfc:
            profile: hetero-40m
    router:
      bgp:
        enable: 'on'
        autonomous-system: 4200000001
        router-id: 198.18.0.2
    vrf:
      default:
        router:
          bgp:
            enable: 'on'
            path-selection:
              multipath:
                aspath-ignore: 'on'
            address-family:
              ipv4-unicast:
                enable: 'on'
                multipaths:
                  ebgp: 128
                network:
                  198.18.0.2/32: {}
                  198.19.0.4/31: {}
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
      mapping:
        default-global:
          trust: l3
          dscp:
            '0':
              switch-priority: 0
            '1':
              switch-priority: 0
            '2':
              switch-priority: 0
            '3':
              switch-priority: 0
            '4':
              switch-priority: 0
            '5':
              switch-priority: 0
            '6':
              switch-priority: 0
            '7':
              switch-priority: 0
            '8':
              switch-priority: 0
            '9':
              switch-priority: 0
            '10':
              switch-priority: 0
            '11':
              switch-priority: 0
            '12':
              switch-priority: 0
            '13':
              switch-priority: 0
            '14':
              switch-priority: 0
            '15':
              switch-priority: 0
            '16':
              switch-priority: 3
            '17':
              switch-priority: 0
            '18':
              switch-priority: 2
            '19':
              switch-priority: 0
            '20':
              switch-priority: 0
            '21':
              switch-priority: 0
            '22':
              switch-priority: 0
            '23':
              switch-priority: 0
            '24':
              switch-priority: 0
            '25':
              switch-priority: 0
            '26':
              switch-priority: 1
            '27':
              switch-priority: 0
            '28':
              switch-priority: 0
            '29':
              switch-priority: 0
            '30':
              switch-priority: 0
            '31':
              switch-priority: 0
            '32':
              switch-priority: 0
            '33':
              switch-priority: 0
            '34':
              switch-priority: 0
            '35':
              switch-priority: 0
            '36':
              switch-priority: 0
            '37':
              switch-priority: 0
            '38':
              switch-priority: 0
            '39':
              switch-priority: 0
            '40':
              switch-priority: 0
            '41':
              switch-priority: 0
            '42':
              switch-priority: 0
            '43':
              switch-priority: 0
            '44':
              switch-priority: 0
            '45':
              switch-priority: 0
            '46':
              switch-priority: 0
            '47':
              switch-priority: 0
            '48':
              switch-priority: 6
            '49':
              switch-priority: 0
            '50':
              switch-priority: 0
            '51':
              switch-priority: 0
            '52':
              switch-priority: 0
            '53':
              switch-priority: 0
            '54':
              switch-priority: 0
            '55':
              switch-priority: 0
            '56':
              switch-priority: 0
            '57':
              switch-priority: 0
            '58':
              switch-priority: 0
            '59':
              switch-priority: 0
            '60':
              switch-priority: 0
            '61':
              switch-priority: 0
            '62':
              switch-priority: 0
            '63':
              switch-priority: 0
      egress-queue-mapping:
        default-global:
          switch-priority:
            '0':
              traffic-class: 0
            '1':
              traffic-class: 1
            '2':
              traffic-class: 2
            '3':
              traffic-class: 3
            '6':
              traffic-class: 6
      egress-scheduler:
        default-global:
          traffic-class:
            '0':
              mode: dwrr
              bw-percent: 15
            '1':
              mode: dwrr
              bw-percent: 60
            '2':
              mode: dwrr
              bw-percent: 20
            '3':
              mode: dwrr
              bw-percent: 5
            '4':
              mode: strict
            '5':
              mode: strict
            '6':
              mode: strict
            '7':
              mode: strict
      congestion-control:
        default-global:
          traffic-class:
            '0':
              ecn: disable
            '1':
              ecn: enable
              min-threshold: 150000
              max-threshold: 3000000
              probability: 100
            '2':
              ecn: disable
            '3':
              ecn: disable
            '6':
              ecn: disable
      traffic-pool:
        default-lossy:
          memory-percent: 50
          switch-priority:
            '0': {}
            '2': {}
            '3': {}
            '4': {}
            '5': {}
            '6': {}
            '7': {}
        default-lossless:
          memory-percent: 50
          switch-priority:
            '1': {}
      pfc:
        hetero-5m:
          switch-priority:
            '1': {}
          tx: enable
          rx: enable
          cable-length: 5
        hetero-40m:
          switch-priority:
            '1': {}
          tx: enable
          rx: enable
          cable-length: 40
