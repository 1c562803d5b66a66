from fractions import Fraction

import pytest
from pydantic import TypeAdapter, ValidationError

from hetero_iac.spec.fabric import Transport
from hetero_iac.values import network, quantities
from hetero_iac.values.names import Names
from hetero_iac.values.quantities import GIB


@pytest.mark.parametrize(
    ("kind", "spellings", "value"),
    [
        (quantities.Speed, ["400G", "400Gbps", "400 Gb/s", "400gbe", "0.4T"], 400),
        (quantities.Memory, ["16G", "16GB", "16Gi", "16 GiB", "16384MiB"], 16 * GIB),
        (quantities.BufferSize, ["150KB", "0.15MB", "150000B"], 150_000),
        (quantities.Power, ["45kW", "45 KW", "45000W"], 45_000),
        (quantities.Length, ["3m", "300cm", "0.003 km", "0.003 Kilometer", "300 centimetre"], 3.0),
        (quantities.Percent, ["70%", "70 %"], 70),
        (quantities.Ratio, ["3:2", "1.5", "1.5 : 1"], Fraction(3, 2)),
        (network.Asn, ["4200000000", "64086.59904"], 4_200_000_000),
        (network.AsnRange, ["65100-65199", "65100 - 65199"], range(65100, 65200)),
        (Transport, ["RoCE", " roce "], Transport.ROCE),
        (
            Names,
            ["gpu[08-10]", "gpu[08:10]", "gpu[08,09-10]", ["gpu08", "gpu[09-10]"]],
            ("gpu08", "gpu09", "gpu10"),
        ),
        (Names, ["r[1-2]n[a:b]", "r1n[a-b], r2na,r2nb"], ("r1na", "r1nb", "r2na", "r2nb")),
        (Names, ["n[1:5:2]"], ("n1", "n3", "n5")),
    ],
)
def test_spellings(kind, spellings, value):
    assert [TypeAdapter(kind).validate_python(each) for each in spellings] == [value] * len(
        spellings
    )


@pytest.mark.parametrize(
    ("kind", "text", "complaint"),
    [
        (quantities.Speed, "400", "has no unit"),
        (quantities.Speed, "300G", "no link runs"),
        (quantities.Memory, "1,5TiB", "decimals or thousands"),
        (quantities.Ratio, "3:0", "not a ratio"),
        (network.Asn, "65535", "not a usable"),
        (network.PoolPrefix, "198.19.0.1/20", "host bits"),
        (network.PoolPrefix, "127.0.0.0/24", "cannot be routed"),
        (network.LinkAddress, "198.19.0.1/30", "not a /31"),
        (network.Host, "192.0.2.300", "not an IP address"),
        (network.Host, "-oProxyCommand=x", "not a host name"),
        (Names, "gpu[4-1]", "backwards"),
        (Names, "gpu[1-4,3]", "twice"),
        (Names, "../etc", "not a valid name"),
        (Names, "a{{b}}", "not a valid name"),
        (Names, "n[1-999999999][1-999999999]", "more than 200,000"),
        (Names, f"n[1-{'9' * 63}]", "more than 200,000"),
        (Transport, "Ultra Ethernet", "not deployable"),
        (Transport, "iWARP", "not deployable"),
    ],
)
def test_refusals(kind, text, complaint):
    with pytest.raises(ValidationError, match=complaint):
        TypeAdapter(kind).validate_python(text)
