import pytest

from groundwatch_server.errors import UserError
from groundwatch_server.settings import load_settings


@pytest.fixture
def toml(tmp_path):
    def write(text):
        (path := tmp_path / "groundwatch.toml").write_text(text, encoding="utf-8-sig")
        return path

    return write


def test_flags_beat_variables_which_beat_the_file(toml, monkeypatch):
    monkeypatch.setenv("GROUNDWATCH_PORT", "2")
    monkeypatch.setenv("GROUNDWATCH_RETENTION_DAYS", "2")
    monkeypatch.setenv("GROUNDWATCH_KAFKA_BROKERS", "a:1, b:2")
    settings = load_settings(toml("port = 1\r\nretention_days = 1\r\njudge_threads = 7\r\n"), port=3, host=None)
    assert (settings.port, settings.retention_days, settings.judge_threads) == (3, 2, 7)
    assert (settings.host, settings.kafka_brokers) == ("127.0.0.1", ("a:1", "b:2"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("retention_day = 7", "retention_day is not a setting; did you mean retention_days?"),
        ("sample_rate = 80", r"sample_rate \(GROUNDWATCH_SAMPLE_RATE\): .* less than or equal to 1"),
        ("port = ?", "cannot read settings from .*line 1"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix(toml, text, message):
    with pytest.raises(UserError, match=message):
        load_settings(toml(text))


def test_a_misspelt_variable_is_pointed_out(monkeypatch, caplog):
    monkeypatch.setenv("GROUNDWATCH_RETENTION_DAY", "7")
    monkeypatch.setenv("GROUNDWATCH_ENDPOINT", "the SDK's")
    load_settings()
    assert caplog.messages == ["GROUNDWATCH_RETENTION_DAY is not a setting; did you mean GROUNDWATCH_RETENTION_DAYS?"]
