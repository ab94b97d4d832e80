"""SDK, stock Collector, Kafka, two scorers, PostgreSQL, two monitors, Prometheus, Alertmanager, a webhook."""

import json
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from groundwatch_dashboards.boards import boards
from groundwatch_dashboards.metrics import TRACES
from groundwatch_dashboards.promql import current
from groundwatch_server.bus import Topic
from tests.stack.deployment import READ_TOKEN, SEND_TOKEN, Deployment
from tests.stack.programs import Alertmanager, Collector, Prometheus, output_of
from tests.stack.traffic import Sender, new_id, span
from tests.support.endpoint import Endpoint
from tests.support.server import environment, free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.stack

BOT = Path(__file__).with_name("allowance_bot.py")


@pytest.fixture(scope="module")
def stack(tmp_path_factory, kafka, postgres):
    """After a good config sent over OTLP, and a bad one sent through the raw topic."""
    folder = tmp_path_factory.mktemp("end-to-end")
    with Deployment(folder, kafka, postgres.new_database(), sample_rate=1) as deployment:
        run = deployment.enter_context
        paged, notified = run(Endpoint()), run(Endpoint())
        grpc_port = free_port()
        roles = ("assembler", "scorer", "scorer", "monitor", "monitor")
        collector = deployment.launch("collector", grpc_port=grpc_port)
        monitors = deployment.start(*roles, notify=notified.url, public_url="http://groundwatch.test")[-2:]
        deployment.wait_for_members(Topic.TRACES, 2)
        prometheus = run(Prometheus(folder, monitors, READ_TOKEN, run(Alertmanager(folder, paged.url))))
        to_us = {"GROUNDWATCH_ENDPOINT": collector.url, "GROUNDWATCH_SEND_TOKEN": SEND_TOKEN}
        over_otlp = run(Collector(folder, "otlp.yaml", **to_us))
        to_kafka = {
            "GROUNDWATCH_KAFKA_BROKERS": kafka.address,
            "GROUNDWATCH_KAFKA_PREFIX": deployment.settings["kafka_prefix"],
        }
        over_kafka = run(Collector(folder, "kafka.yaml", **to_kafka))
        ids = []

        def serve(top_k, through):
            ids.extend(output_of(sys.executable, BOT, top_k, env=environment(endpoint=through.url)).split())
            Sender(through.url).send([span(new_id(), "GET /health", {})])
            deployment.drain(ids)
            # With two monitors, this also shows that they don't double the totals.
            wait_until(lambda: prometheus.query(f"sum({current(TRACES)})") == [({}, len(ids))], explain=deployment.logs)

        for _ in range(2):
            serve(4, over_otlp)
        assert not paged.accepted
        for _ in range(2):
            serve(1, over_kafka)
        wait_until(lambda: paged.accepted and notified.accepted, explain=deployment.logs)
        yield SimpleNamespace(**locals())


def test_one_page_names_the_changed_retrieval_key(stack):
    wait_until(lambda: len(stack.prometheus.query("max by (check) (groundwatch_regression)")) > 1)
    time.sleep(3)  # a second page would have come by now
    ((_, _, body),) = stack.paged.accepted
    (alert,) = json.loads(body)["alerts"]
    assert alert["labels"]["alertname"] == "GroundwatchRegression"
    assert alert["annotations"]["summary"] == "allowance-bot (production) got worse after top_k: 4 → 1"
    assert "Likely cause: " in alert["annotations"]["description"]
    page = stack.monitors[0].http.get(httpx.URL(alert["annotations"]["link"]).path)
    assert "top_k" in page.raise_for_status().text


def test_two_monitors_notify_once_and_agree(stack):
    assert len(stack.notified.accepted) == 1
    assert [monitor.metric(TRACES.name) for monitor in stack.monitors] == [len(stack.ids)] * 2
    assert len(stack.prometheus.query("groundwatch_info")) == 2


def test_every_rule_evaluates(stack):
    (group,) = stack.prometheus.api("rules")["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
    recorded = [rule["name"] for rule in group["rules"] if rule["type"] == "recording"]
    wait_until(lambda: all(stack.prometheus.query(name) for name in recorded))


@pytest.mark.parametrize("board", boards(), ids=lambda board: board["uid"])
def test_every_query_of_a_board_has_data(stack, board):
    started = sorted(stack.prometheus.query("groundwatch_variant_start_time_seconds"), key=lambda row: row[1])
    chosen = {"before": started[0][0]["variant"], "after": started[-1][0]["variant"]}
    chosen |= {"window": "1h", "__range": "1h", "__rate_interval": "1h"}

    def filled(query):
        return re.sub(r"\$(\w+)", lambda name: chosen[name[1]], query)

    for variable in board["templating"]["list"]:
        if found := re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]):
            values = stack.prometheus.api(f"label/{found[2]}/values", **{"match[]": filled(found[1])})
            chosen.setdefault(variable["name"], values[0])
    queries = [target["expr"] for panel in board["panels"] for target in panel.get("targets", [])]
    queries += [annotation["expr"] for annotation in board["annotations"]["list"]]

    def without_data():
        return [query for query in map(filled, queries) if not stack.prometheus.query(query)]

    wait_until(lambda: not without_data(), explain=lambda: "\n".join(without_data()))


def test_no_traffic_is_no_data_and_not_zero(stack):
    rates = [panel["targets"][0]["expr"] for panel in boards()[0]["panels"] if panel["type"] == "stat"]
    quiet = [re.sub(r"\$(service|environment)", ".*", query).replace("$window", "3s") for query in rates]
    wait_until(lambda: not any(map(stack.prometheus.query, quiet)) and stack.prometheus.query(TRACES.name))


@pytest.mark.parametrize("protocol", ["json", "grpc"])
def test_the_collector_can_also_forward(stack, tmp_path, protocol):
    grpc = {
        "endpoint": f"127.0.0.1:{stack.grpc_port}",
        "tls": {"insecure": True},
        "headers": {"authorization": f"Bearer {SEND_TOKEN}"},
    }
    changes = {
        "json": {"exporters": {"otlp_http/groundwatch": {"encoding": "json"}}},
        "grpc": {"exporters": {"otlp_grpc": grpc}, "service": {"pipelines": {"traces": {"exporters": ["otlp_grpc"]}}}},
    }
    collector = Collector(tmp_path, "otlp.yaml", **stack.to_us)
    collector.command.append(f"--config=yaml:{json.dumps(changes[protocol])}")
    with collector:
        (trace_id,) = Sender(collector.url).ask(1, query="육아휴직은 몇 주인가요?")
        assert stack.monitors[0].trace(trace_id)["trace"]["query"] == "육아휴직은 몇 주인가요?"
    stack.ids.append(trace_id)


def test_a_large_trace_passes_the_raw_topic_and_is_redacted(stack):
    context = [f"Call 010-1234-5678 about rule {number}. " + "The handbook is long. " * 400 for number in range(200)]
    (trace_id,) = Sender(stack.over_kafka.url).ask(1, context=context, answer="Hello!")
    passages = stack.monitors[0].trace(trace_id)["trace"]["context"]
    assert len(json.dumps(passages)) > 1.5 * 2**20
    assert "1234-5678" not in json.dumps(passages)
    stack.ids.append(trace_id)
