"""Compose and the Dockerfile, as far as they can be checked with no Docker engine."""

import json
import os
from pathlib import Path

import pytest

from groundwatch_server.settings import Settings
from tests.stack.kubernetes import tool
from tests.stack.programs import DEPLOY, output_of

pytestmark = pytest.mark.stack

SECRETS = ["POSTGRES_PASSWORD", "GRAFANA_PASSWORD", "GROUNDWATCH_SEND_TOKEN", "GROUNDWATCH_READ_TOKEN"]
SECRETS += ["GROUNDWATCH_REDACTION_KEY"]


def compose_config(variables):
    command = [tool("docker-compose"), "--env-file", os.devnull, "--file", DEPLOY / "compose.yaml", "config"]
    return json.loads(output_of(*command, "--format=json", env=variables))


def test_compose_is_valid_mounts_real_files_and_publishes_on_loopback():
    services = compose_config(dict.fromkeys(SECRETS, "secret"))["services"].values()
    mounts = [volume["source"] for it in services for volume in it.get("volumes", []) if volume["type"] == "bind"]
    assert [mount for mount in mounts if not Path(mount).exists()] == []
    assert {port["host_ip"] for it in services for port in it.get("ports", [])} == {"127.0.0.1"}
    variables = {name for it in services if it["image"].startswith("groundwatch:") for name in it["environment"]}
    assert {name.removeprefix("GROUNDWATCH_").lower() for name in variables} <= set(Settings.model_fields)


def test_compose_has_no_default_secrets():
    with pytest.raises(AssertionError, match=r"set it in deploy/\.env"):
        compose_config({})
