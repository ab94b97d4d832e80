import json
import subprocess
from contextlib import ExitStack

import httpx
import pytest
import yaml

from groundwatch.checks import Check
from groundwatch_dashboards.boards import boards
from groundwatch_dashboards.rules import rule_file
from groundwatch_server.settings import Settings
from tests.stack.deployment import READ_TOKEN, REDACTION_KEY, SEND_TOKEN
from tests.stack.kubernetes import Release, api_server, tool
from tests.stack.programs import CHART, output_of
from tests.stack.traffic import Sender
from tests.support.waiting import wait_until

pytestmark = pytest.mark.stack

SECRETS = {
    "GROUNDWATCH_SEND_TOKEN": SEND_TOKEN,
    "GROUNDWATCH_READ_TOKEN": READ_TOKEN,
    "GROUNDWATCH_REDACTION_KEY": REDACTION_KEY,
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("kubernetes")) as server:
        for kind in ("ServiceMonitor", "PrometheusRule"):
            server.add_resource_type("monitoring.coreos.com", kind)
        yield server


def assert_services_reach_a_working_pipeline(release, workloads):
    """Starts every pod, waits for its probes, and follows a trace from one Service to the other."""
    with ExitStack() as running:
        pods = [(workload["spec"]["template"], release.pod(workload)) for workload in workloads]
        for _, pod in pods:
            running.callback(pod.start(wait_for=None).stop)
        for template, pod in pods:
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                path = template["spec"]["containers"][0][probe]["httpGet"]["path"]
                wait_until(lambda pod=pod, path=path: pod.answers(path), timeout_seconds=300, explain=pod.log)
                assert httpx.get(pod.url + path, trust_env=False, timeout=60).status_code == 200

        def behind(service):
            selector = release.objects("", "services")[service]["spec"]["selector"]
            (pod,) = [pod for template, pod in pods if selector.items() <= template["metadata"]["labels"].items()]
            return pod

        (trace_id,) = Sender(behind("groundwatch-collector").url, SEND_TOKEN).ask(1)
        assert behind("groundwatch-monitor").trace(trace_id)["score"]["scored"]


def test_four_roles_install_upgrade_and_work(api, kafka, postgres_url, tmp_path):
    release = Release(api, tmp_path, "distributed")
    values = {
        "secrets": SECRETS | {"GROUNDWATCH_DATABASE_URL": postgres_url},
        "kafka": {"brokers": kafka.address},
        "settings": {"kafka_prefix": "helm", "kafka_partitions": 2, "bus_max_megabytes": 2_000_000},
    }
    assert release.helm("install", values) == 1
    assert set(release.objects("", "secrets")) == {"groundwatch", "sh.helm.release.v1.groundwatch.v1"}

    values |= {
        "scorer": {"autoscaling": {"enabled": True}},
        "serviceMonitor": {"enabled": True},
        "prometheusRule": {"enabled": True, "ceilings": {"over_refusal": 0.2}},
        "dashboards": {"enabled": True},
    }
    assert release.helm("upgrade", values) == 1
    deployments = release.objects("apps/v1", "deployments")
    (autoscaler,) = release.objects("autoscaling/v2", "horizontalpodautoscalers").values()
    assert autoscaler["spec"]["scaleTargetRef"]["name"] in deployments
    (rules,) = release.objects("monitoring.coreos.com/v1", "prometheusrules").values()
    assert rules["spec"] == rule_file({Check.OVER_REFUSAL: 0.2})
    (scrape,) = release.objects("monitoring.coreos.com/v1", "servicemonitors").values()
    wanted = scrape["spec"]["selector"]["matchLabels"].items()
    scraped = [
        name for name, it in release.objects("", "services").items() if wanted <= it["metadata"]["labels"].items()
    ]
    assert scraped == ["groundwatch-monitor"]
    files = [json.loads(text) for it in release.objects("", "configmaps").values() for text in it["data"].values()]
    assert files == sorted(boards(), key=lambda board: board["uid"])

    assert_services_reach_a_working_pipeline(release, deployments.values())


def test_one_embedded_pod_with_an_existing_secret(api, tmp_path):
    release = Release(api, tmp_path, "embedded")
    api.create(release.path("", "secrets"), {"metadata": {"name": "ours"}, "stringData": SECRETS})
    assert release.helm("install", {"mode": "embedded", "existingSecret": "ours"}) == 0
    assert not release.objects("apps/v1", "deployments")
    (pod,) = release.objects("apps/v1", "statefulsets").values()
    pod["spec"]["template"]["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    assert_services_reach_a_working_pipeline(release, [pod])


def test_the_chart_lints_and_its_tls_variables_are_settings():
    values = "--set=existingSecret=ours,kafka.brokers=kafka:9093,kafka.tlsSecret=tls,kafka.clientCertificate=true"
    output_of(tool("helm"), "lint", "--strict", CHART, values)
    job = yaml.safe_load(output_of(tool("helm"), "template", CHART, values, "--show-only=templates/migrate.yaml"))
    variables = job["spec"]["template"]["spec"]["containers"][0]["env"]
    names = {variable["name"].removeprefix("GROUNDWATCH_").lower() for variable in variables}
    assert {"kafka_tls", "kafka_key_file"} <= names <= set(Settings.model_fields)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("existingSecret=ours", "Set kafka.brokers"),
        ("mode=embedded", "Set secrets.GROUNDWATCH_SEND_TOKEN"),
        ("mode=embedded,existingSecret=ours,scorer.replica=3", "'replica' not allowed"),
        ("mode=embedded,existingSecret=ours,prometheusRule.ceilings.over_refusal=20", "over_refusal"),
    ],
)
def test_a_mistake_in_the_values_is_named(values, message):
    result = subprocess.run([tool("helm"), "template", CHART, "--set", values], capture_output=True, text=True)
    assert result.returncode != 0
    assert message in result.stderr
