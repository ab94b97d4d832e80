"""How long each page, API call and export takes over HTTP, from a real monitor on a store full of traces.

The full size takes some minutes and several GB of disk, which it gives back:

    python -m bench.pages --traces 100000 1000000
"""

import argparse
import csv
import io
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path

import httpx

from bench.million import DAYS, NEEDLE, SEEDS, fill
from groundwatch_server.settings import load_settings
from groundwatch_server.store import open_store
from tests.stack.programs import Postgres
from tests.support.server import Server
from tests.support.waiting import wait_until

REPEATS = 5
BOT = "service=handbook-bot&environment=production"
LANGUAGES = ("en", "ko")
LISTS = list(product((50, 500), LANGUAGES))
OF_A_SERVICE = ("overview", "gaps", "gaps/export", "conflicts", "conflicts/export", "agreement", "reviews/next")


def paths(http: httpx.Client) -> dict[str, str]:
    latest = http.get("/api/traces?check=any&limit=1").json()["items"][0]["id"]
    gap = http.get(f"/api/gaps?{BOT}&period=30d").json()["items"][0]["keys"]
    regression = http.get("/api/regressions").json()[0]["id"]
    cursor, found = "", []
    while not found:
        page = http.get("/api/traces", params={"q": "실로폰", "cursor": cursor}).json()
        cursor, found = page["next"], page["items"]
    assert found[0]["trace"]["query"] == NEEDLE
    return {
        "/metrics": "/metrics",
        **{f"Overview, {period}": f"/?{BOT}&period={period}" for period in ("1h", "24h", "7d", "30d", "90d")},
        "Regressions": "/regressions",
        "A regression": f"/regressions/{regression}",
        "Traces": "/traces",
        "Traces, far back": f"/traces?{BOT}&cursor=5000",
        "Traces, a small service's failures": "/traces?service=legal-bot&check=any",
        "Traces, an old variant's Korean failures": f"/traces?{BOT}&variant=day-1&check=wrong_citation&language=ko",
        "Traces, a check that none fails": f"/traces?{BOT}&check=over_refusal",
        "Traces, a status that none has": "/traces?status=conflicting_sources",
        "Traces, unscorable": f"/traces?{BOT}&outcome=unscorable",
        "Traces, sampled out (none)": "/traces?outcome=sampled_out",
        "Traces, waiting (none)": f"/traces?{BOT}&outcome=waiting",
        "Traces, reviewed": f"/traces?{BOT}&reviewed=true",
        "Traces of the commonest gap": f"/traces?{BOT}&" + "&".join(f"gap={key}" for key in gap),
        "Search, a common word": f"/traces?{BOT}&q=days",
        "Search, a two-syllable word": "/traces?q=휴가",
        "Search, a word of the oldest trace only": "/traces?q=xylophone",
        "Search, a common word and a check that none fails": "/traces?q=days&check=over_refusal",
        "A trace's card": f"/traces/{latest}",
        "A trace's card, ten times the size": f"/traces/{found[0]['id']}",
        "Knowledge gaps, 7d": f"/gaps?{BOT}",
        "Knowledge gaps, 30d": f"/gaps?{BOT}&period=30d",
        "Review queue": f"/review?{BOT}",
        "Next in the random sample": f"/review/next?{BOT}&queue=random",
        "Judge against people": f"/judge?{BOT}",
        "API reference": "/docs",
        **{f"API, {n} traces, {language}": f"/api/traces?limit={n}&language={language}" for n, language in LISTS},
        "API, a trace": f"/api/traces/{latest}",
        "API, a trace ten times the size": f"/api/traces/{found[0]['id']}",
        "API, a golden row": f"/api/golden-row?trace_id={latest}",
        "API, a diagnosis": f"/api/regressions/{regression}/diagnosis",
        **{f"API, {name}": f"/api/{name}" for name in ("services", "regressions", "variants", "problems")},
        **{f"API, {name}": f"/api/{name}?{BOT}" for name in OF_A_SERVICE},
    }


def milliseconds(http: httpx.Client, path: str, language: str) -> tuple[float, httpx.Response]:
    started = time.perf_counter()
    response = http.get(path, headers={"Accept-Language": language})
    assert response.status_code < 400, (path, response.text)
    return 1000 * (time.perf_counter() - started), response


def time_pages(http: httpx.Client) -> None:
    print(f"{'':<68}{'median':>8}{'slowest':>9}{'in Korean':>11}")
    for name, path in paths(http).items():
        _, first = milliseconds(http, path, "en")  # loads the template and the database's pages
        times = [milliseconds(http, path, "en")[0] for _ in range(REPEATS)]
        name += " (stopped early)" if "Search older" in first.text else ""
        line = f"{name:<68}{statistics.median(times):>5.0f} ms{max(times):>6.0f} ms"
        if "text/html" in first.headers.get("content-type", ""):
            _, *korean = (milliseconds(http, path, "ko")[0] for _ in range(REPEATS + 1))
            line += f"{statistics.median(korean):>8.0f} ms"
        print(line, flush=True)


def time_exports(http: httpx.Client) -> None:
    """Of the smallest service."""
    for file_format, language in product(("jsonl", "csv"), LANGUAGES):
        took, file = milliseconds(http, f"/api/export?service=legal-bot&format={file_format}&language={language}", "en")
        rows = file.text.count("\n") if file_format == "jsonl" else len(list(csv.DictReader(io.StringIO(file.text))))
        print(f"Export, {file_format}, {language}: {rows:,} traces in {took:,.0f} ms")


def run(database: str, traces: int) -> None:
    Path(".bench").mkdir(exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=".bench"))).resolve()
        given = {"database_url": stack.enter_context(Postgres()).new_database()} if database == "postgresql" else {}
        with closing(open_store(load_settings(data_dir=folder / "data", **given))) as store:
            fill(store, traces)
        server = stack.enter_context(Server(folder, sample_rate=0, **given))
        wait_until(lambda: f"day-{DAYS - 1}" in server.http.get(f"/api/variants?{BOT}").text, explain=server.log)
        print(f"\n{database}, {traces:,} traces")
        time_pages(server.http)
        time_exports(server.http)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--traces", type=int, nargs="+", default=[100_000])
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="both, unless given")
    arguments = parser.parse_args()
    if min(arguments.traces) < DAYS * SEEDS:
        parser.error(f"--traces should be at least {DAYS * SEEDS}")
    for database in [arguments.database] if arguments.database else ["sqlite", "postgresql"]:
        for traces in arguments.traces:
            run(database, traces)


if __name__ == "__main__":
    main()
