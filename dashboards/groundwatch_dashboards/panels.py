"""Panels and boards on grafanalib, brought up to Grafana's current schema."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from grafanalib import core

Json = dict[str, Any]
Panel: TypeAlias = core.Panel

SCHEMA_VERSION = 42
DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
GRID_WIDTH = 24
NO_DATA = "No data"

# grafanalib still writes these, though Grafana's schema has dropped them.
_RETIRED_BOARD_KEYS = ("__inputs", "hideControls", "rows", "sharedCrosshair", "style", "timepicker")
_RETIRED_PANEL_KEYS = ("editable", "error", "color", "columns", "fontSize", "mappings")
_ROW_KEYS = ("type", "title", "id", "gridPos", "collapsed", "panels")
_CELLS = {"cellOptions": {"type": "auto"}, "inspect": False, "displayMode": None}


def _targets(queries: Mapping[str, str], **options: Any) -> list[Json]:
    return [
        {"refId": chr(ord("A") + index), "datasource": DATASOURCE, "expr": query, "legendFormat": legend, **options}
        for index, (legend, query) in enumerate(queries.items())
    ]


def _fields(unit: str, links: Sequence[Json], **more: Any) -> Json:
    # Grafana's default colours a value green below 80, which would make a failure rate look healthy.
    thresholds = {"mode": "absolute", "steps": [{"color": "text"}]}
    return {"defaults": {"unit": unit, "noValue": NO_DATA, "links": list(links), "thresholds": thresholds, **more}}


def graph(title: str, description: str, queries: Mapping[str, str], unit: str, links: Sequence[Json] = ()) -> Panel:
    """`queries` maps a legend to its query."""
    return core.TimeSeries(
        title=title,
        description=description,
        dataSource=DATASOURCE,
        maxDataPoints=None,
        lineWidth=2,
        spanNulls=False,
        tooltipMode="multi",
        extraJson={
            "targets": _targets(queries, range=True),
            "fieldConfig": _fields(unit, links, min=0),
            "options": {"legend": {"showLegend": True}},
        },
    )


def stat(title: str, description: str, queries: Mapping[str, str], unit: str, links: Sequence[Json] = ()) -> Panel:
    # Instant queries, or the last value that a stalled pipeline gave would stay on show.
    return core.Stat(
        title=title,
        description=description,
        dataSource=DATASOURCE,
        reduceCalc="last",
        graphMode="none",
        colorMode="none",
        extraJson={
            "targets": _targets(queries, instant=True),
            "fieldConfig": _fields(unit, links),
            "options": {"wideLayout": True, "showPercentChange": False, "percentChangeColorMode": "standard"},
        },
    )


def table(
    title: str,
    description: str,
    columns: Mapping[str, tuple[str, str]],
    links: Sequence[Json] = (),
    hide: Iterable[str] = (),
    empty: str = NO_DATA,
) -> Panel:
    """One row for each set of labels. `columns` maps a heading to its query and unit."""
    targets = _targets({heading: query for heading, (query, _) in columns.items()}, instant=True, format="table")
    fields = ["Value"] if len(targets) == 1 else [f"Value #{target['refId']}" for target in targets]
    overrides = [
        _override(field, displayName=heading, unit=unit)
        for field, (heading, (_, unit)) in zip(fields, columns.items(), strict=True)
    ]
    # Hidden, not removed: links can still read them.
    overrides += [_override(field, **{"custom.hidden": True}) for field in ("Time", *hide)]
    return core.Table(
        title=title,
        description=description,
        dataSource=DATASOURCE,
        transformations=[{"id": "merge", "options": {}}],
        extraJson={
            "targets": targets,
            "fieldConfig": {**_fields("none", links, noValue=empty, custom=_CELLS), "overrides": overrides},
            "options": {"frameIndex": 0},
        },
    )


def _override(field: str, **properties: Any) -> Json:
    return {
        "matcher": {"id": "byName", "options": field},
        "properties": [{"id": name, "value": value} for name, value in properties.items()],
    }


def heading(title: str) -> list[Panel]:
    return [core.RowPanel(title=title)]


def link(title: str, url: str = "", **options: Any) -> Json:
    defaults = {"type": "link", "icon": "external link", "tooltip": "", "tags": [], "targetBlank": bool(url)}
    flags = {"asDropdown": False, "includeVars": False, "keepTime": False}
    return {"title": title, "url": url, **defaults, **flags, **options}


def variable(name: str, label: str, selector: str, *, many: bool = False, **options: Any) -> Json:
    """A choice among the values that `label` has in `selector`."""
    everything = {"multi": True, "includeAll": True, "allValue": ".*", "current": {"text": "All", "value": "$__all"}}
    return {
        "type": "query",
        "name": name,
        "label": name.capitalize(),
        "datasource": DATASOURCE,
        "query": f"label_values({selector}, {label})",
        "refresh": core.REFRESH_ON_TIME_RANGE_CHANGE,
        "sort": core.SORT_ALPHA_ASC,
        **(everything if many else {}),
        **options,
    }


def board(
    uid: str,
    title: str,
    description: str,
    rows: Sequence[Sequence[Panel]],
    variables: Sequence[Json],
    annotations: Sequence[Json],
    since: str,
) -> Json:
    """The panels of each row share its width."""
    top = 0
    for row in rows:
        height = {core.RowPanel: 1, core.Stat: 4}.get(type(row[0]), 8)
        width = GRID_WIDTH // len(row)
        for column, panel in enumerate(row):
            panel.gridPos = core.GridPos(h=height, w=width, x=column * width, y=top)
        top += height
    datasource = {"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus"}
    dashboard = core.Dashboard(
        uid=uid,
        title=title,
        description=description,
        tags=["groundwatch"],
        panels=[panel for row in rows for panel in row],
        templating=core.Templating([datasource, *variables]),
        annotations=core.Annotations(list(annotations)),
        links=[link("Groundwatch", type="dashboards", tags=["groundwatch"], keepTime=True)],
        time=core.Time(f"now-{since}", "now"),
        timezone="browser",
        refresh="1m",
        graphTooltip=core.GRAPH_TOOLTIP_MODE_SHARED_CROSSHAIR,
        schemaVersion=SCHEMA_VERSION,
    ).auto_panel_ids()
    return _current_schema(json.dumps(dashboard, default=lambda part: part.to_json_data()))


def _current_schema(text: str) -> Json:
    written = json.loads(
        text, object_hook=lambda part: {key: value for key, value in part.items() if value is not None}
    )
    panels = [
        {key: panel[key] for key in _ROW_KEYS} if panel["type"] == "row" else _without(panel, _RETIRED_PANEL_KEYS)
        for panel in written["panels"]
    ]
    return {**_without(written, _RETIRED_BOARD_KEYS), "panels": panels}


def _without(part: Json, keys: Sequence[str]) -> Json:
    return {key: value for key, value in part.items() if key not in keys}
