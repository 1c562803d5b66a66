<configuration>
  <!-- Written by hetero-iac from its spec. Changes made here are lost. -->
  <property>
    <name>yarn.resource-types</name>
    <value>yarn.io/gpu</value>
  </property>
  <property>
    <name>yarn.resource-types.yarn.io/gpu.maximum-allocation</name>
    <value>4</value>
  </property>
</configuration>
