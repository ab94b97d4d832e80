"""The manual's code runs as printed, against a real server; only addresses and placeholders are filled in."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import groundwatch
from groundwatch_server.settings import load_settings
from groundwatch_server.settings.page import settings_page
from tests.support.endpoint import Endpoint
from tests.support.server import Server
from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]

# These install, fit, benchmark, need a cluster or never end. The server below stands for the last.
NOT_RUN_HERE = re.compile(r"^(git|cd|make|pip|docker|kubectl|helm|for) |^(\.venv/bin/)?(python -m|groundwatch serve)")


def tokens(page):
    return MarkdownIt("gfm-like", {"linkify": False}).parse(page.read_text(encoding="utf-8"))


def blocks(language):
    found = [(page, token) for page in PAGES for token in tokens(page) if token.type == "fence"]
    return [pytest.param(t.content, id=f"{page.name}:{t.map[0] + 1}") for page, t in found if t.info == language]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server with one scored trace, and what the manual's addresses and placeholders stand for there."""
    folder = tmp_path_factory.mktemp("manual")
    (folder / "server").symlink_to(ROOT / "server")
    with Server(folder) as server, Endpoint() as hook:
        groundwatch.init("hr-bot", endpoint=server.url)
        with groundwatch.trace("연차는 며칠인가요?") as trace:
            trace.context(["연차는 15일이다."])
            trace.answer("연차는 20일입니다.")
        server.trace(trace.id)
        (standing,) = wait_until(lambda: server.http.get("/api/variants").json())
        real = {
            "localhost:4318": f"127.0.0.1:{server.port}",
            "https://hooks.example.com": hook.url,
            "VARIANT": standing["variant"],
            ".venv/bin/": "",
        }
        path = f"{Path(sys.executable).parent}:{server.env['PATH']}"
        variables = server.env | {"GROUNDWATCH_ENDPOINT": server.url, "TRACE_ID": trace.id, "PATH": path}

        def run(command, code, name):
            for printed, used in real.items():
                code = code.replace(printed, used)
            (folder / name).write_text(code, encoding="utf-8")
            result = subprocess.run([*command, name], cwd=folder, env=variables, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + result.stderr
            return result.stdout

        yield run


@pytest.mark.parametrize("code", blocks("python"))
def test_python_runs(site, code):
    runner = ["-m", "pytest"] if "def test_" in code else []
    output = site([sys.executable, *runner], code, "example.py")
    for promised in re.findall(r"^print\(.*\)  # (.+)$", code, re.MULTILINE):
        assert promised in output


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands_run(site, code):
    site(["bash", "-n"], code, "syntax.sh")
    lines = ['curl() { command curl --fail-with-body --noproxy "*" "$@"; }']
    for line in re.sub(r"(?ms)^for .*?^done.*?$", "", code).replace("\\\n", "").splitlines():
        if "# exits 1" in line:
            lines.append(f"status=0; {line.partition('#')[0]} || status=$?; test $status = 1")
        elif not NOT_RUN_HERE.match(line):
            lines.append(line)
    site(["bash", "-e"], "\n".join(lines), "example.sh")


@pytest.mark.parametrize("code", blocks("toml"))
def test_settings_load(code, tmp_path):
    (path := tmp_path / "settings.toml").write_text(code, encoding="utf-8")
    assert load_settings(path) != load_settings()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_names_exists(page):
    text = page.read_text(encoding="utf-8")
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)) <= set(targets)
    assert [name for name in re.findall(r"python -m ([\w.]+\w)", text) if not find_spec(name)] == []

    inline = [child for token in tokens(page) for child in token.children or ()]
    links = [link for child in inline if (link := child.attrs.get("href") or child.attrs.get("src"))]
    for link in (link for link in links if "://" not in link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)$", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], link


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == settings_page(), "run: make generated"
