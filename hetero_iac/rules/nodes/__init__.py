"""Rules for servers, racks, accelerators and NVLink domains."""
