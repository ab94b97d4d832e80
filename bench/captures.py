"""Sends captures of real instrumentation to a real server, and checks what it stored against each one's truth.

    python -m bench.captures --data ../shared/otlp

A capture is a folder of OTLP request bodies with an `expected.json`. Exits 1 if any question was misread.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from tests.support.server import Server
from tests.support.waiting import wait_until

UNSCORABLE = {"error": "request_failed", "truncated": "answer_cut_off"}
NO_TEXT = {"content_not_captured", "content_hidden"}


def send(server, folder, expected):
    for request in expected["requests"]:
        if request["path"].endswith("/traces"):
            headers = {name: value for name, value in request["headers"].items() if name.startswith("content-")}
            name = request["file"].removesuffix(".gz") + (".gz" if "content-encoding" in headers else "")
            server.http.post(request["path"], content=(folder / name).read_bytes(), headers=headers).raise_for_status()


def compare(record, stored):
    """What was made of the question, and what is wrong with that."""
    trace, reason = stored["trace"], ((stored["score"] or {}).get("reason") or "").partition(":")[0] or None
    if record["outcome"] != "error" and not record["present_in_spans"]["answer"]:
        return reason, [] if reason in NO_TEXT else ["reason"]
    if reason == "truncated" and record["present_in_spans"]["chunks_anywhere"] < len(record["context"]):
        return reason, []
    context = trace.get("context") or []
    right = {
        "reason": reason == UNSCORABLE.get(record["outcome"]),
        "query": trace["query"] == record["query"],
        "answer": trace["answer"] == (record["answer"] or ""),
        "context": [passage["text"] for passage in context] == [passage["text"] for passage in record["context"]],
        "model": trace["config"].get("model") in (record["model"], record["response_model"]),
    }
    # Where the spans hold no ids, a passage goes by its number.
    pairs = list(enumerate(zip(context, record["context"], strict=False), 1))
    right["ids"] = all(found["id"] in (true["id"], str(number)) for number, (found, true) in pairs)
    right["labels"] = all(found.get("label") in (None, str(number)) for number, (found, _) in pairs)
    named = sum(found["id"] == true["id"] for _, (found, true) in pairs)
    summary = reason or f"read, {named} of {len(context)} passage ids"
    return summary, [name for name, holds in right.items() if not holds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of captures")
    folders = sorted(path.parent for path in parser.parse_args().data.glob("*/expected.json"))
    captures = {folder: json.loads((folder / "expected.json").read_text()) for folder in folders}
    questions = sum(len(expected["records"]) for expected in captures.values())
    misread = 0
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, sample_rate=0, retention_days=36500) as server:
        for folder, expected in captures.items():
            send(server, folder, expected)
        # Everything but an incomplete trace has closed once the bus is empty.
        wait_until(lambda: not server.metric("groundwatch_bus_lag_records"), timeout_seconds=60, explain=server.log)
        for folder, expected in captures.items():
            responses = {name: server.http.get(f"/api/traces/{name}") for name in expected["trace_ids"]}
            stored = {name: response.json() for name, response in responses.items() if response.is_success}
            for record in expected["records"]:
                found = stored.get(record["trace_id"] or next(iter(stored), None))
                summary, wrong = compare(record, found) if found else ("not stored", ["missing"])
                wrong += ["count"] * (len(stored) != len(expected["records"]))
                misread += bool(wrong)
                print(f"{folder.name:34} {summary}{'  WRONG: ' + ', '.join(wrong) if wrong else ''}")
        counted = server.metric("groundwatch_traces_total")
    print(f"\n{questions - misread} of {questions} questions in {len(captures)} captures right; {counted:.0f} counted")
    return 0 if captures and not misread and counted == questions else 1


if __name__ == "__main__":
    sys.exit(main())
