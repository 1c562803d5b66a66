import pytest

from hetero_iac.plan.document import plan_document
from tests.support.specs import BROWNFIELD, BROWNFIELD_CABLES


def spreadsheet(rows, separator=","):
    return "".join(separator.join(row) + "\r\n" for row in rows)


ROWS = [line.split(",") for line in BROWNFIELD_CABLES.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + spreadsheet(ROWS, ";"),
        spreadsheet(ROWS, "\t"),
        spreadsheet([["Hall 2, cabling"], [], *ROWS[:5], [""] * 6, *ROWS[5:]]),
        spreadsheet([["note", *reversed(row)] for row in ROWS]),
        spreadsheet([[cell.replace("_", " ").title() for cell in ROWS[0]], *ROWS[1:]], ", "),
        spreadsheet([ROWS[0], *([*row[2:4], *row[:2], row[5], row[4]] for row in ROWS[1:])]),
        spreadsheet([[cell.upper() for cell in row] for row in ROWS]),
    ],
    ids=[
        "semicolons",
        "tabs",
        "title and gaps",
        "other columns",
        "titles",
        "ends swapped",
        "upper",
    ],
)
def test_cable_lists_as_spreadsheets_save_them(workspace, text):
    workspace.write(BROWNFIELD_CABLES, "cables.csv")
    clean = plan_document(workspace.plan(BROWNFIELD))
    (workspace.folder / "cables.csv").write_bytes(text.encode())
    assert plan_document(workspace.plan()) == clean


def test_a_cable_list_without_a_column_says_which(workspace):
    workspace.write(BROWNFIELD_CABLES.replace("b_port", "port"), "cables.csv")
    assert workspace.error(BROWNFIELD).message == "the cable list has no column b_port"


def test_a_fabric_takes_only_its_own_rows_of_a_shared_list(workspace):
    workspace.write(BROWNFIELD_CABLES, "cables.csv")
    clean = plan_document(workspace.plan(BROWNFIELD))
    header, first, *others = ROWS
    foreign = ["storage", "st1", "no such port", "st2", "swp1", "", ""]
    rows = [["Fabric", *header], ["", *first], foreign, *(["Compute", *row] for row in others)]
    workspace.write(spreadsheet(rows), "cables.csv")
    assert plan_document(workspace.plan()) == clean
    workspace.write(spreadsheet([rows[0], foreign]), "cables.csv")
    assert workspace.error().hint == 'its `fabric` column has "storage"'


# NetBox's "All Data" export, that of releases before 3.3, and its import format.
@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "ID,Label,Termination A,Termination B,Status,Type,Device A,Device B,Rack A,Rack B,"
            "Location A,Location B,Site A,Site B,Tenant,Tenant Group,Color,Length,Description,"
            "Comments,Tags,Created,Last updated",
            "7,,{1},{3},Connected,Singlemode Fiber,{0},{2},r1,r2,,,HQ,HQ,,,,2.50 m,,,,,",
        ),
        ("ID,Side A,Termination A,Side B,Termination B,Length", "7,{0},{1},{2},{3},250 cm"),
        (
            "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,"
            "length,length_unit",
            "{0},dcim.interface,{1},{2},dcim.interface,{3},2.5,m",
        ),
        ("ID,Side A,Termination A,Side B,Termination B,Length", "7,{0},{1},{2},{3},2.50 Meters"),
        (
            "Side A,Termination A,Side B,Termination B,Length,Length unit",
            "{0},{1},{2},{3},250,Centimeters",
        ),
        ("Device A;Port A;Device B;Port B;Length (m);Speed [Gbps]", "{0};{1};{2};{3};2,5;200"),
        ("Side A,a_device,a_port,b_device,b_port,length", "front,{0},{1},{2},{3},2.5m"),
    ],
    ids=[
        "NetBox",
        "older NetBox",
        "NetBox import",
        "a unit in words",
        "a column of units in words",
        "units in the header",
        "our spelling wins",
    ],
)
def test_other_headers(workspace, header, row):
    def plan(header, row):
        lines = [header, *(row.format(*cells) for cells in ROWS[1:])]
        workspace.write("\n".join(lines), "cables.csv")
        return workspace.plan(BROWNFIELD)

    clean, other = plan(",".join(ROWS[0][:4]), "{0},{1},{2},{3}"), plan(header, row)
    assert [(link.a, link.b, link.speed) for link in other.links] == [
        (link.a, link.b, link.speed) for link in clean.links
    ]
    assert {link.length for link in other.links} == {2.5}


def test_two_exports_joined_repeat_the_header(workspace):
    joined = spreadsheet(ROWS[:9]) + "\ufeff" + spreadsheet([ROWS[0], *ROWS[9:]])
    workspace.write(joined, "cables.csv")
    assert len(workspace.plan(BROWNFIELD).links) == 16


HEADER = "a_device;a_port;b_device;b_port"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{HEADER}\n", 1, "has no cables"),
        (f"{HEADER}\nleaf1,swp31,spine1,swp1", 2, "separate its cells as in the header"),
        (f"{HEADER};length\nleaf1;swp31;spine1;swp1;1,500m", 2, "decimals or thousands"),
        (f"{HEADER};length\nleaf1;swp31;spine1;swp1;3", 2, "has no unit"),
        (f"{HEADER};lenght\n", 1, 'did you mean "length"'),
        (f"{HEADER};A Port\n", 1, "a_port is given twice"),
        ("ID,Label,Termination A,Termination B,Status\n", 1, "from NetBox, export all data"),
    ],
)
def test_what_is_ambiguous_or_missing_names_the_cause(workspace, text, line, cause):
    workspace.write(text, "cables.csv")
    error = workspace.error(BROWNFIELD)
    assert (error.line, cause in f"{error.message} {error.hint}") == (line, True), error
