import pytest

from pcareport.data.sources import read
from pcareport.errors import DataError, OptionError

HEADER = "shop,sales,visits\n"
BODY = "Café,10.5,3\nNorth End,20.25,8\nKiosk,7,4\nDepot,31,6\n"
CLEAN = HEADER + BODY
ROWS = [("Café", 10.5, 3), ("North End", 20.25, 8), ("Kiosk", 7, 4), ("Depot", 31, 6)]


def each_line(form, text=CLEAN):
    return "".join(form(line) + "\n" for line in text.splitlines())


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("North End", '"North End"').replace(",", " "),
    "aligned": CLEAN.replace("North End", '"North End"').replace(",", "    "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r", 2).replace("4\n", "4\r\n"),
    "no final line end": CLEAN.rstrip(),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted and padded": each_line(lambda line: '"' + line.replace(",", '", "') + '"'),
    "padded": CLEAN.replace(",", " ,  "),
    "blank rows": "\n" + CLEAN.replace("Kiosk", "\n,,\n  \nKiosk") + ",,\n\n",
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator in the data": HEADER + each_line(lambda line: line + ",", BODY),
    "away from A1": ",,,,\n" + each_line(lambda line: ",," + line),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Sales by shop, 2026\n\n" + CLEAN,
    "title right above": "Sales by shop,,\n" + CLEAN,
    "comments": "# made by till 4, shop 7, at noon\n# second line\n" + CLEAN,
    "many comments": "# remark\n" * 300 + CLEAN,
    "export details": "Exported,2026-01-05\nRows,4\nUser,kim\n" + CLEAN,
    "full export details": "Period,2025,2026\n\n" + CLEAN,
    "dashes for units": HEADER + ",-,-\n" + BODY,
    "group names": ",Results,\n" + CLEAN,
    "codes above the names": "A01,B02,B03\n" + CLEAN,
    "total": CLEAN + "Total,68.75,21\n",
    "total in Japanese": CLEAN + "合　計,68.75,21\n平均,17.2,5.25\n",
    "total with no label": CLEAN + ",68.75,21\n",
    "total by any name": CLEAN + "All shops,68.75,21\n",
    "total on top": HEADER + "Total,68.75,21\n" + BODY,
    "statistics": CLEAN + "\nAverage,17.2,5.25\nMax,31,8\n",
    "subtotals": CLEAN.replace("Kiosk", "East total,30.75,11\nKiosk") + "West total,38,10\nTotal,68.75,21\n",
    "footnotes": CLEAN + "Total,68.75,21\n\nProvisional\nSource: tills, 2026\n",
    "footnote with commas": CLEAN + "* Figures are rounded, provisional, unaudited, and ours\n",
    "footnote in prose": CLEAN + "All figures are provisional until March\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_as_the_clean_file(saved, form):
    frame = read(saved(FORMS[form]))
    assert frame.columns == ["shop", "sales", "visits"]
    assert frame.rows() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encoding_is_found(saved, encoding):
    assert read(saved(CLEAN, encoding=encoding)).rows() == ROWS


def test_japanese_encodings(saved):
    text = "店舗,売上高,客数\n東京本店,1,2\n大阪支店,5,3\n"
    assert read(saved(text, encoding="cp932")).columns == ["店舗", "売上高", "客数"]
    assert read(saved(text, encoding="euc-jp"), encoding="euc-jp")["店舗"][1] == "大阪支店"


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("name,Weight,Height\n,kg,cm", ["name", "Weight (kg)", "Height (cm)"]),
        ("name,Weight,Height\n-,[kg],(cm)", ["name", "Weight (kg)", "Height (cm)"]),
        ("name,Weight,Height\n\n,kg,cm", ["name", "Weight (kg)", "Height (cm)"]),
        ("name,x1,x2\n,kg,kg", ["name", "x1 (kg)", "x2 (kg)"]),
        ("name,Sales,\n,plan,actual", ["name", "Sales (plan)", "Sales (actual)"]),
        ("name,Sales,Sales\n,2025,2026", ["name", "Sales (2025)", "Sales (2026)"]),
        ("SET-1,LA03,LB00\n地域,世帯人員,食料", ["地域", "世帯人員", "食料"]),
        ("name,2025,2026", ["name", "2025", "2026"]),
        ("name,2026-01-05,2026-01-12", ["name", "2026-01-05", "2026-01-12"]),
        ('name,"Unit\nprice",^a$', ["name", "Unit price", "^a$"]),
        (",*,Na", ["column 1", "*", "Na"]),
    ],
)
def test_names_are_those_a_person_would_use(saved, header, names):
    frame = read(saved(f"{header}\n{BODY}"))
    assert frame.columns == names
    assert frame.rows() == ROWS


def test_flag_columns_under_a_repeated_name_are_left_out(saved, noted):
    path = saved("day,rain,rain,sun,sun\n,,quality,,quality\nMon,1.5,8,3,8\nTue,0,5,7,8\n")
    assert read(path).to_dict(as_series=False) == {"day": ["Mon", "Tue"], "rain": [1.5, 0], "sun": [3, 7]}
    assert noted(path, "annotation_columns") == [{"count": 2, "captions": ("quality",)}]


@pytest.mark.parametrize(
    "text",
    [BODY, "1,2,3\n4,5,6\n7,8,9\n9,1,4\n", "1,2,3\n5,1,4\n2,2,1\n3,0,7\n", "A,NA,NA\nB,1,2\nC,3,1\nD,5,9\n"],
)
def test_file_with_no_header_keeps_its_first_row(saved, text):
    frame = read(saved(text))
    assert (frame.columns, frame.height) == (["column 1", "column 2", "column 3"], 4)


@pytest.mark.parametrize("header", ["0,1,2", "400,410,420"])
def test_evenly_spaced_numbers_unlike_the_data_are_names(saved, header):
    assert read(saved(f"{header}\n.5,.1,2.5\n.7,1.3,.2\n-.4,.6,.9\n")).columns == header.split(",")


@pytest.mark.parametrize(
    "header",
    ["name,1,2,3", "name,0,1,2", "店,1,2,3,4,5", "shop,5,6,7,8", "shop,2,4,6,8", "n,1,2,3,4,5,6,7,8"],
)
@pytest.mark.parametrize("first", ["31524153", "33333333", "12345678"])
def test_numbered_items_over_like_numbers_are_names(saved, header, first):
    width = header.count(",")
    answers = {"Ann": first, "Bo": "52415322", "Cy": "14253541", "Di": "45132214"}
    rows = [(name, *map(int, digits[:width])) for name, digits in answers.items()]
    frame = read(saved("\n".join([header, *(",".join(map(str, row)) for row in rows)])))
    assert (frame.columns, frame.rows()) == (header.split(","), rows)


@pytest.mark.parametrize(
    "text", ["A,1,2,3\nB,4,5,6\nC,7,8,9\nD,5,1,2\n", "A,2,3,4\nB,4,1,2\nC,3,5,1\nD,5,1,2\n"]
)
def test_a_run_that_may_well_be_chance_is_data(saved, text):
    assert read(saved(text))["column 1"].to_list() == ["A", "B", "C", "D"]


@pytest.mark.parametrize(
    "first", ["Pier,ND,ND", "Pier,closed,4", "Pier,broken,broken", "Pier,,", "Pier,NA,NA"]
)
def test_first_row_without_numbers_is_still_data(saved, first):
    frame = read(saved(f"{HEADER}{first}\n{BODY}"))
    assert (frame.columns, frame["shop"][0], frame.height) == (["shop", "sales", "visits"], "Pier", 5)


def test_row_names_from_r_are_codes(saved):
    frame = read(saved('"x" "y"\n"20010601" 1.5 2\n"20010602" 3 NA\n'))
    assert frame.columns == ["column 1", "x", "y"]
    assert frame.rows() == [("20010601", 1.5, 2), ("20010602", 3, None)]


def test_numpy_text_with_a_commented_header(saved):
    assert read(saved("# x y\n 1.0e+00  2.5e+00\n-3.0e+00  4.0e+00\n")).to_dict(as_series=False) == {
        "x": [1, -3],
        "y": [2.5, 4],
    }


@pytest.mark.parametrize(
    "last", ["Total Wine,9,2", "Summit,9,2", "Max,9,2", "設計,9,2", "Zed,,", ",9,2", "Zed,NA,NA"]
)
def test_real_last_row_stays(saved, last):
    assert read(saved(f"{CLEAN}{last}\n")).height == 5


def test_company_called_total_stays(saved):
    assert read(saved("firm,a,b\nShell,5,2\nTotal,4,4\nBP,3,3\nEni,9,1\n")).height == 4


def test_average_as_a_grade_is_no_summary(saved):
    assert read(saved("grade,a,b\nGood,1,2\nAverage,3,1\nPoor,4,4\nAverage,2,7\n")).height == 4


def test_every_line_is_accounted_for(saved, noted):
    path = saved(f'Report\n\n{HEADER}"Two\nlines",shut,1\n\n{BODY}Total,68.75,22\nSource: tills\n')
    assert noted(path, "header") == [{"line": 3, "count": 1}]
    assert noted(path, "total_row") == [{"line": 11, "label": "Total", "file": "table.csv"}]
    skipped = [(note["reason"], note["count"], note["line"]) for note in noted(path, "skipped_lines")]
    assert skipped == [("above", 1, 1), ("blank", 1, 6), ("footnote", 1, 12)]
    assert [(note["line"], note["example"]) for note in noted(path, "stray_cells")] == [(4, "shut")]
    assert noted(path, "text_file") == [{"encoding": "utf-8", "separator": ","}]


def test_each_guess_can_be_overridden(saved):
    assert read(saved("5,3,9\n1,2,4\n7,1,1\n"), header_row=1).columns == ["5", "3", "9"]
    assert read(saved(CLEAN), header_row=0).height == 5
    assert read(saved(f"{HEADER},kg,cm\n{BODY}"), header_rows=1).height == 5
    assert read(saved(f"{HEADER},1,2\n{BODY}"), header_rows=2).columns == ["shop", "sales (1)", "visits (2)"]
    assert read(saved(f"x,y\n1,2\n{CLEAN}"), header_row=3).rows() == ROWS
    assert read(saved(CLEAN + "Total,68.75,21\n"), last_row=6).height == 5
    assert read(saved(CLEAN + "a,b,c,d,e\n"), last_row=3).rows() == ROWS[:2]
    assert read(saved(CLEAN.replace(",", "~")), separator="~").rows() == ROWS
    assert read(saved(CLEAN.replace(",", "、")), separator="、").rows() == ROWS


def test_repeated_names_are_refused_or_numbered(saved):
    path = saved("a,a,a (2)\n1,2,3\n5,4,4\n")
    with pytest.raises(DataError, match=r'"a".*--repeated-names'):
        read(path)
    assert read(path, repeated_names="number").columns == ["a", "a (3)", "a (2)"]


def test_stray_quotation_marks_are_text(saved):
    frame = read(saved('part,a,b\n5" disk,1,2\nbolt,3,9\n3" nail,5,4\n'))
    assert frame["part"].to_list() == ['5" disk', "bolt", '3" nail']


def test_odd_file_name_is_no_pattern(saved):
    path = saved(CLEAN, "d[1] *é.csv")
    path.with_name("d1 xé.csv").write_text("other\n1\n")
    assert read(path).rows() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "no rows"),
        (HEADER, "no rows"),
        (bytes(range(256)) * 4, "binary"),
        (b"\x1f\x8b\x08\0\0\0\0\0\2\3" + bytes(40), "damaged"),
        ("<html><table></table></html>", "document"),
        (CLEAN + "Pier,1", "line 6.*cut short"),
        (CLEAN + "\nStaff\nshop,heads,hours\nCafé,2,70\nKiosk,1,30\n", "line 8.*second table"),
        ("a,b,c\nx,1,2,\ny,3,4,oops\nz,1,1,\n", "line 3.*more cells"),
        (CLEAN + '"Pie', "line 6.*never closed"),
        (CLEAN.replace("Kiosk,7", "Kiosk,1,007"), "line 4.*more cells"),
        ("a b c\n1 2 3\n4 5\n7 8 8\n", "line 3.*fewer cells"),
        (CLEAN + "x" * 100_001 + ",1,2\n" + BODY, "100,000 characters"),
        ("1," * 100_001 + "\n", "100,000 columns"),
        (b"1" * (17 << 20), "bytes in a line"),
        (b"PAR1\x15\0", "cannot be read"),
        (b"PK\3\4 cut", "cannot be read"),
        (b'{"a": 1}\n{"a": ', "cannot be read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_file_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(DataError, match=message):
        read(saved(content))


def test_missing_file_and_folder_are_refused(tmp_path):
    with pytest.raises(DataError, match=r"none\.csv cannot be read"):
        read(tmp_path / "none.csv")
    with pytest.raises(DataError, match="folder"):
        read(tmp_path)


@pytest.mark.parametrize("option", [{"encoding": "hex"}, {"encoding": "nope"}, {"separator": ";;"}])
def test_bad_option_is_named(saved, option):
    with pytest.raises(OptionError, match=f"--{next(iter(option))}"):
        read(saved(CLEAN), **option)


def test_wrong_encoding_is_refused(saved):
    with pytest.raises(DataError, match="--encoding"):
        read(saved(CLEAN, encoding="cp1252"), encoding="utf-8")
