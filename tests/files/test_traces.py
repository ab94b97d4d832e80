import csv
import io
import json
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch import Passage, Trace
from groundwatch_server.files import BadFile, BadRow, read_traces
from groundwatch_server.files.cells import structure_in
from groundwatch_server.files.row import MAX_ROW_CHARACTERS

PASSAGES = ["Leave is 18 days; it's paid.", '연차는 "18일"입니다.\n이월됩니다.']
ROWS = [
    {"id": "a", "query": "연차는 며칠인가요?", "answer": "18일입니다, 유급입니다.", "context": PASSAGES},
    {"id": "b", "query": "Parking?", "answer": "I don't know.", "context": []},
]
TRACES = [Trace.from_dict(row) for row in ROWS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
TABLE = [list(ROWS[0]), *([row["id"], row["query"], row["answer"], repr(row["context"])] for row in ROWS)]


def as_csv(table, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(table)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [row if isinstance(row, BadRow) else row.trace for row in read_traces(path, encoding)]

    return read


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


SAVED_AS = {
    "clean.jsonl": LINES,
    "windows.JSONL": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "escaped.jsonl": "\n".join(map(json.dumps, ROWS)),
    "lines.json": LINES,
    "no-extension": LINES,
    "array.json": json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"version": 1, "traces": ROWS}, indent=2),
    "traces.yaml": "".join(f"- {json.dumps(row, ensure_ascii=False)}\n" for row in ROWS),
    "clean.csv": as_csv(TABLE),
    "excel.csv": "\ufeff" + as_csv(TABLE, delimiter=";").replace("\n", "\r\n") + ";;;\r\n",
    "tabs.txt": as_csv(TABLE, delimiter="\t"),
    "titled.csv": 'sep=;\nAnswers, "January"\n\nService;hr-bot\n' + as_csv(TABLE, delimiter=";"),
    "header-case.csv": as_csv([["ID", " Query", "ANSWER ", "Context"], TABLE[1], [], TABLE[2]]),
    "pandas-index.csv": as_csv([[number or "", *row] for number, row in enumerate(TABLE)]),
    "book.xlsx": workbook([["Read me first"]], [["January"], [], *TABLE]),
    "two-sheets.xlsx": workbook(TABLE[:2], [TABLE[0], TABLE[2]]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_gives_the_same_traces_however_it_was_saved(read, name):
    assert read(name, SAVED_AS[name]) == TRACES


@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "response", "retrieved_contexts"),
        ("question", "answer", "contexts"),
        ("input", "actual_output", "retrieval_context"),
        ("input", "actualOutput", "retrievalContext"),
        ("input", "answer", "context"),
    ],
)
def test_other_tools_names(read, names):
    row = dict(zip(names, ("Q?", "A.", ["P."]), strict=True))
    assert read("t.jsonl", json.dumps(row)) == [Trace("A.", query="Q?", context=(Passage("1", "P."),))]


def test_deepevals_context_is_gold_evidence_and_never_what_was_retrieved(read, tmp_path):
    row = {"input": "Q?", "actual_output": "A.", "context": ["gold"]}
    both, gold_only = read("t.json", json.dumps([row | {"retrieval_context": ["seen"]}, row]))
    assert [passage.text for passage in both.context] == ["seen"]
    assert gold_only.context is None
    assert "retrieval_context" in list(read_traces(tmp_path / "t.json"))[1].missing_context


@pytest.mark.parametrize(
    ("one", "other"), [("answer", "response"), ("query", "question"), ("retrieved_contexts", "contexts")]
)
def test_two_names_of_a_field_with_different_values_are_refused(read, one, other):
    rows = [{"answer": "A.", one: "First.", other: second} for second in ("Second.", "First.", "")]
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    for differing, equal, blank in (read("t.json", json.dumps(rows)), read("t.csv", as_csv(table))):
        assert f'"{one}" and "{other}" differ' in differing.problem
        assert isinstance(equal, Trace)
        assert equal == blank


@pytest.mark.parametrize(
    "beside",
    [
        {"response": {"choices": [{"text": "A."}]}},
        {"response": "N/A"},
        {"response": " A.\n"},
        {"input": "Answer from the passages. Q?"},
        {"question": {"text": "Q?", "lang": "en"}},
        {"context": ["Gold evidence."]},
        {"contexts": "P. R."},
    ],
)
def test_a_second_name_that_holds_something_else_is_passed_over(read, beside):
    plain = {"user_input": "Q?", "answer": "A.", "retrieved_contexts": ["P.", "R."]}
    row = plain | beside
    (expected,) = read("plain.json", json.dumps([plain]))
    assert read("t.json", json.dumps([row])) == [expected]
    assert read("t.csv", as_csv([list(row), list(map(str, row.values()))])) == [expected]


def test_passages_under_an_unknown_key_are_not_captured_and_the_keys_are_named(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"answer": "A.", "chunks": ["P."]}')
    (row,) = read_traces(tmp_path / "t.jsonl")
    assert row.trace.context is None
    assert "answer, chunks" in row.missing_context


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        ("['a, b', \"it's\"]", ["a, b", "it's"]),
        ("['one' 'two'\n 'three']", ["one", "two", "three"]),
        ("[np.str_('one'), np.str_('two')]", ["one", "two"]),
        ("[{'id': 'x', 'text': 'one', 'version': None, 'authority_level': nan}\n {'text': 'two'}]", ["one", "two"]),
        ("[Document(metadata={'source': 'a'}, page_content='one')]", ["one"]),
        ("[1] Leave is 18 days.", ["[1] Leave is 18 days."]),
        ("one.|Two", ["one.", "Two"]),
        ("| a | b |\n|---|---|\n|1|2|", ["| a | b |\n|---|---|\n|1|2|"]),
        ("[]", []),
    ],
)
def test_a_list_in_a_cell(read, cell, texts):
    (trace,) = read("t.csv", as_csv([["actual_output", "retrieval_context"], ["A.", cell]]))
    assert [passage.text for passage in trace.context] == texts


@given(st.lists(st.text(st.characters(codec="utf-8"))))
def test_any_list_of_texts_survives_python_numpy_and_json_spelling(texts):
    for cell in (repr(texts), "[" + "\n ".join(map(repr, texts)) + "]", json.dumps(texts)):
        assert structure_in(cell) == texts


def test_an_empty_cell_is_not_an_empty_context(read):
    assert read("t.csv", "answer,context\nA.,\n")[0].context is None


def test_typed_cells_and_flattened_config(read):
    header = ["id", "answer", "time", "config.top_k", "config.index", "retrieved_contexts", "retrieved_context_ids"]
    (trace,) = read("t.xlsx", workbook([header, [7, 18.0, datetime(2027, 1, 2, 9), 4, "2026.10", "['P.']", "[12]"]]))  # noqa: DTZ001
    assert (trace.id, trace.answer, trace.time) == ("7", "18", datetime(2027, 1, 2, 9, tzinfo=UTC))
    assert trace.config == {"top_k": 4, "index": "2026.10"}
    assert trace.context == (Passage("12", "P."),)


@pytest.mark.parametrize(
    ("time", "latency", "milliseconds"),
    [("2027-01-02 9:00", "12,5", 12.5), ("2027/1/2 09:00:00", "1,234.5", 1234.5), ("2027. 1. 2. 9:00", "n/a", None)],
)
def test_dates_and_numbers_as_a_spreadsheet_writes_them(read, time, latency, milliseconds):
    (trace,) = read("t.csv", f"answer;time;latency_ms\nA.;{time};{latency}")
    assert (trace.time, trace.latency_ms) == (datetime(2027, 1, 2, 9, tzinfo=UTC), milliseconds)


def test_numbers_that_the_store_cannot_hold(read):
    (trace,) = read("t.jsonl", f'{{"answer": "A.", "config": {{"seed": {2**70}, "limit": 1e999}}}}')
    assert trace.config == {"seed": str(2**70), "limit": None}


def test_nan_is_missing_and_half_an_emoji_is_replaced(read):
    assert read("t.jsonl", '{"answer": "Hi \\ud83d", "context": NaN}') == [Trace("Hi \ufffd")]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"answer": "cut', "not valid JSON"),
        (b"[INFO] started", "not valid JSON"),
        (b"[1, 2]", "should be an object"),
        (b'{"output": "A."}', '"answer" is missing; the keys are output'),
        (b'{"answer": "A.", "context": [{"body": "P."}]}', "its keys are body"),
        (b'{"answer": "\xbf\xac"}', "--encoding"),
        (b'{"answer": "A.", "x": ' + b"[" * 100 + b"]" * 100 + b"}", "limit of 32 levels"),
        (b'{"x": ' + b"[" * 1_000_000, "limit of 32 levels"),
        (b'{"answer": "' + b"a" * (2 * MAX_ROW_CHARACTERS + 9) + b'"}', "limit of 10,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_reported_by_number_and_the_rest_is_read(read, line, problem):
    bad, *good, last = read("t.jsonl", b"\n" + line + b"\n" + LINES.encode() + b"oops")
    assert (bad.place, last.place) == ("line 2", "line 5")
    assert problem in bad.problem
    assert good == TRACES


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("Yes, it is.,P.", "needs quotes"),
        ('"Yes" it is,P.', "quotation mark"),
        (",P.", '"answer" is empty'),
        ("A.,#N/A", "spreadsheet error #N/A"),
        ("A.,['one' 'tw", "cut off"),
        ("A.,['one' ... 'nine']", "shortened"),
        ("A.,[print('x')()]", "starts as a list"),
    ],
)
def test_a_bad_row_is_reported_by_the_number_that_a_spreadsheet_shows(read, line, problem):
    first, bad, last = read("t.csv", f'Title\nanswer,context\n"Two\nlines",P.\n{line}\nLast.,P.\n')
    assert (first.answer, bad.place, last.answer) == ("Two\nlines", "row 4", "Last.")
    assert problem in bad.problem


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_another_encoding_is_one_option_that_the_error_names(read, encoding):
    content = as_csv(TABLE).encode(encoding)
    assert read("t.csv", content, encoding) == TRACES
    try:
        problem = read("t.csv", content)[0].problem
    except BadFile as error:
        problem = str(error)
    assert f"--encoding {encoding}" in problem


def zip_of(size):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("sheet.xml", bytes(size))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "prompt,reply\na,b", 'no column is named "answer" or .*; found prompt, reply'),
        ("t.csv", "answer,Answer\na,b", 'two columns are named "answer"'),
        ("t.json", '[\n{"answer": "a"},\n{"answer"}]', "line 3: not valid JSON"),
        ("t.xlsx", "plain text", "not an xlsx workbook"),
        ("t.xlsx", lambda: zip_of(201_000_000), "limit of 200 MB once unzipped"),
        ("t.xls", "", "save it as"),
        ("t.yaml", "- answer: a\n\tid: b", "line 2: not valid YAML"),
        ("t.yaml", "[" * 5000, "limit of 32 levels"),
        (
            "t.yaml",
            f"a0: &a0 {'x' * 1000}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "aliases",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, message):
    with pytest.raises(BadFile, match=message):
        read(name, content() if callable(content) else content)


@given(
    suffix=st.sampled_from(["jsonl", "csv", "yaml", "xlsx"]),
    cut=st.integers(0, 5000),
    length=st.integers(0, 5),
    noise=st.binary(max_size=4) | st.sampled_from([b'"', b"[", b"{", b"\n", b":", b",", b"'", b"*", b"<<: a"]),
)
def test_damage_never_crashes_the_reader(tmp_path_factory, suffix, cut, length, noise):
    content = next(content for name, content in SAVED_AS.items() if name.endswith(suffix))
    content = content if isinstance(content, bytes) else content.encode()
    cut %= len(content)
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    path.write_bytes(content[:cut] + noise + content[cut + length :])
    try:
        for row in read_traces(path):
            assert row.problem if isinstance(row, BadRow) else Trace.from_dict(row.trace.to_dict()) == row.trace
    except BadFile as error:
        assert str(error)


@pytest.mark.parametrize("time", [1798880400, 1798880400.0, 1798880400000, "1798880400000"])
def test_unix_time_as_logs_and_pandas_write_it(read, time):
    (trace,) = read("t.jsonl", json.dumps({"answer": "a", "time": time}))
    assert trace.time == datetime(2027, 1, 2, 9, tzinfo=UTC)


def test_a_structured_answer_reads_the_same_as_an_object_and_as_text(read):
    answer = {"answer": "18일입니다.", "citations": ["L#1"], "insufficient_context": False}
    as_object, as_text = read("t.json", json.dumps([{"answer": answer}, {"answer": json.dumps(answer)}]))
    assert as_object == as_text
    assert as_object.answer == "18일입니다."


def test_a_librarys_document_is_the_passage_that_the_sdk_would_send(read):
    langchain = {"id": "random", "page_content": "t", "metadata": {"id": "HR#1", "authority_level": "high"}}
    haystack = {"id": "HR#2", "content": "t", "meta": {"version": 2}}
    (trace,) = read("t.jsonl", json.dumps({"answer": "a", "context": [langchain, haystack]}))
    assert trace.context == (
        Passage("HR#1", "t", metadata={"authority_level": "high"}),
        Passage("HR#2", "t", version="2"),
    )


@pytest.mark.parametrize("first", ["{", "[]", '[{"answer": "a"}]'])
def test_a_bad_first_line_that_looks_like_a_document_costs_only_itself(read, first):
    bad, *rest = read("t.jsonl", f"{first}\n\n{LINES}")
    assert (bad.place, rest) == ("line 1", TRACES)


@pytest.mark.parametrize("indent", [None, 2])
def test_rows_under_one_key_are_read_however_the_json_is_laid_out(read, indent):
    assert read("t.json", json.dumps({"data": ROWS}, indent=indent)) == TRACES


@pytest.mark.parametrize("cell", ["nan", "NULL", "None", "N/A"])
def test_a_missing_value_is_no_passage_and_no_citation(read, cell):
    assert read("t.csv", f"answer,context,citations\na,{cell},{cell}\n") == [Trace("a")]


@pytest.mark.parametrize("text", ["[취업규칙(개정)] 연차는 15일", "[HR(2026)] 15 days"])
def test_a_passage_may_open_with_a_title_in_brackets(read, text):
    assert read("t.csv", f"answer,context\na,{text}\n")[0].context == (Passage("1", text),)
