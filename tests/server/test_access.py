import pytest

from tests.support.server import Server, run_command

PROTOBUF = {"Content-Type": "application/x-protobuf"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tokens = {"send_token": "to-send", "read_token": "to-read"}
    with Server(tmp_path_factory.mktemp("access"), sample_rate=0, allowed_hosts="gw.example", **tokens) as server:
        del server.http.headers["Authorization"]
        yield server


@pytest.mark.parametrize(
    ("token", "sending", "reading"), [("to-send", 200, 401), ("to-read", 401, 200), ("", 401, 401)]
)
def test_each_token_opens_only_its_own_door(server, token, sending, reading):
    for credentials in (
        {"headers": PROTOBUF | {"Authorization": f"Bearer {token}".strip()}},
        {"headers": PROTOBUF, "auth": ("anyone", token)},
    ):
        for path in ("/v1/traces", "/api/public/otel/v1/traces"):
            assert server.http.post(path, **credentials).status_code == sending
        for path in ("/", "/metrics", "/api/regressions"):
            assert server.http.get(path, **credentials).status_code == reading


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:4318", 200),
        ("GW.example", 200),
        ("rebound.example", 400),
        ("localhost.example", 400),
    ],
)
def test_probes_need_no_token_but_on_loopback_a_known_host(server, host, status):
    assert server.http.get("/healthz", headers={"Host": host}).status_code == status


def test_it_refuses_to_leave_loopback_without_tokens(tmp_path):
    result = run_command("serve", "--host", "0.0.0.0", "--data-dir", tmp_path, send_token="only-one")
    assert result.returncode == 2
    assert "Set GROUNDWATCH_READ_TOKEN" in result.stderr


def test_a_second_server_is_told_what_is_taken(server, tmp_path):
    assert "another server is using" in run_command("serve", "--data-dir", server.data_dir).stderr
    assert "--port" in run_command("serve", "--data-dir", tmp_path, "--port", server.port).stderr
