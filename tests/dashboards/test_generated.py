import json
import re
from pathlib import Path

import pytest
import yaml

from groundwatch.checks import Check
from groundwatch_collector.limits import Waits
from groundwatch_dashboards.boards import boards
from groundwatch_dashboards.metrics import METRICS
from groundwatch_dashboards.rules import SPANS_BEHIND_SECONDS, rule_file
from tests.stack.programs import CHART, ROOT, installed, output_of
from tests.support.server import run_command

GENERATED = CHART / "generated"
CASES = Path(__file__).with_name("alerts.yaml")
ALERTS = [rule["alert"] for rule in rule_file({})["groups"][0]["rules"] if "alert" in rule]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_the_committed_copies_are_current(tmp_path):
    assert run_command("dashboards", tmp_path).returncode == 0
    is_current = contents(tmp_path) == contents(GENERATED)
    assert is_current, "run: groundwatch dashboards helm/groundwatch/generated"


def test_a_ceiling_becomes_a_rule(tmp_path):
    run_command("dashboards", tmp_path, "--ceiling", "over_refusal=0.2")
    first = yaml.safe_load((tmp_path / "rules.yaml").read_text())["groups"][0]["rules"][0]
    assert (first["expr"], first["labels"]) == ("vector(0.2)", {"check": "over_refusal"})


@pytest.mark.parametrize("ceiling", ["over_refusal=20", "refusals=0.2"])
def test_a_bad_ceiling_is_explained(tmp_path, ceiling):
    result = run_command("dashboards", tmp_path, "--ceiling", ceiling)
    assert result.returncode == 2
    assert "a rate from 0 to 1 and one of unsupported_claim" in result.stderr


def test_boards_and_rules_use_every_declared_metric_and_no_other():
    used = set(re.findall(r"groundwatch_\w+", json.dumps([boards(), rule_file({})])))
    assert used == {metric.name for metric in METRICS}


def test_the_lag_alert_outwaits_the_assembler():
    assert Waits().longest < SPANS_BEHIND_SECONDS


def test_each_check_links_to_its_failing_traces():
    panels = [panel for panel in boards()[0]["panels"] if panel["type"] == "timeseries"]
    urls = [link["url"] for panel in panels for link in panel["fieldConfig"]["defaults"]["links"]]
    assert {url.rpartition("check=")[2] for url in urls} >= set(Check)


@pytest.mark.parametrize("alert", ALERTS)
def test_each_alert_has_a_runbook_and_cases_for_firing_and_for_quiet(alert):
    assert f"## {alert}\n" in (ROOT / "docs" / "runbooks.md").read_text()
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test.get("alert_rule_test", [])]
    assert {"exp_alerts" in case for case in cases if case["alertname"] == alert} == {True, False}


@pytest.mark.stack
def test_promtool_passes_the_cases():
    assert "SUCCESS" in output_of(installed("prometheus/usr/bin/promtool"), "test", "rules", CASES)


@pytest.mark.stack
def test_grafanas_schema_accepts_the_boards_and_refuses_an_old_panel(tmp_path):
    check = installed("grafana-check/grafana-check")
    files = sorted((GENERATED / "dashboards").iterdir())
    output_of(check, *files)
    (tmp_path / "old.json").write_text(files[0].read_text().replace('"timeseries"', '"graph"'))
    with pytest.raises(AssertionError, match='unknown panel type "graph"'):
        output_of(check, tmp_path / "old.json")
