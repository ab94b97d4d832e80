"""The generated files, by their path under the output folder."""

import json
from collections.abc import Mapping

import yaml

from groundwatch.checks import Check
from groundwatch_dashboards.boards import boards
from groundwatch_dashboards.rules import rule_file

NOTICE = "# Written by `groundwatch dashboards`. Do not edit.\n"


def generated_files(ceilings: Mapping[Check, float]) -> dict[str, str]:
    files = {f"dashboards/{board['uid']}.json": json.dumps(board, indent=1) + "\n" for board in boards()}
    return files | {"rules.yaml": NOTICE + yaml.safe_dump(rule_file(ceilings), sort_keys=False, width=110)}
