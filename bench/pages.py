"""How long each page takes to answer over HTTP, from a real monitor process on a store full of traces.

The full size takes some minutes and several GB of disk, which it gives back:

    python -m bench.pages --traces 1000000
"""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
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
        "Knowledge gaps, 7d": f"/gaps?{BOT}",
        "Knowledge gaps, 30d": f"/gaps?{BOT}&period=30d",
        "Review queue": f"/review?{BOT}",
        "Next in the random sample": f"/review/next?{BOT}&queue=random",
        "Judge against people": f"/judge?{BOT}",
        "API, 50 traces": "/api/traces",
    }


def measure(http: httpx.Client) -> dict[str, list[float]]:
    """Milliseconds, after one request that loads the template and the database's pages."""
    timings = {}
    for name, path in paths(http).items():
        times = []
        for _ in range(REPEATS + 1):
            started = time.perf_counter()
            response = http.get(path)
            times.append(1000 * (time.perf_counter() - started))
            assert response.status_code < 400, (path, response.text)
        timings[name + (" (stopped early)" if "Search older" in response.text else "")] = times[1:]
    return timings


def run(database: str, traces: int) -> None:
    Path(".bench").mkdir(exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=".bench"))).resolve()
        given = {"database_url": stack.enter_context(Postgres()).new_database()} if database == "postgresql" else {}
        with closing(open_store(load_settings(data_dir=folder / "data", **given))) as store:
            fill(store, traces)
        server = stack.enter_context(Server(folder, sample_rate=0, **given))
        wait_until(lambda: f"day-{DAYS - 1}" in server.http.get(f"/api/variants?{BOT}").text, explain=server.log)
        timings = measure(server.http)
    print(f"\n{database}, {traces:,} traces\n{'':<68}{'median':>8}{'slowest':>9}")
    for name, times in timings.items():
        print(f"{name:<68}{statistics.median(times):>5.0f} ms{max(times):>6.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--traces", type=int, default=100_000)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="both, unless given")
    arguments = parser.parse_args()
    if arguments.traces < DAYS * SEEDS:
        parser.error(f"--traces should be at least {DAYS * SEEDS}")
    for database in [arguments.database] if arguments.database else ["sqlite", "postgresql"]:
        run(database, arguments.traces)


if __name__ == "__main__":
    main()
