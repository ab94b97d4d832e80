import json
import logging
import time

import pytest

from groundwatch_server.regression.configs import hide_values
from groundwatch_server.store import traces
from groundwatch_server.store.variants import OVERFLOW, config_of, variants
from tests.support.alerting import many_traces
from tests.support.stored import admit


def variants_for(store, *configs, each=1):
    return [admit(store, *many_traces(each, config=config))[0].variant for config in configs]


def stored_variants(store):
    with store.read() as db:
        return db.execute(variants.select()).all()


def test_the_same_settings_are_one_variant_however_they_are_written(store):
    same = [{"a": 4, "b": {"c": "x"}}, {"b": {"c": "x"}, "a": 4.0, "unset": None}, {"a": 4, "b.c": "x"}]
    assert len(set(variants_for(store, *same))) == 1
    assert len(set(variants_for(store, {"a": 4}, {"a": 1}, {}))) == 3


@pytest.mark.parametrize(
    "config",
    [
        {"api_key": "hunter2"},
        {"OPENAI_API_KEY": "hunter2"},
        {"accessToken": "hunter2"},
        {"db": {"password": "hunter2"}},
        {"credentials": {"user": "hunter2"}},
        {"headers": [{"Authorization": "hunter2"}]},
        {"index": "postgresql://bot:hunter2@db/index"},
        {"endpoint": "https://llm.example/v1?api-key=hunter2"},
        {"prompt": "hunter2 " * 20},
    ],
)
def test_a_secret_or_long_value_is_kept_only_as_a_hash_that_still_shows_a_change(store, config):
    (entry,) = admit(store, *many_traces(1, config=config))
    with store.read() as db:
        kept = [traces.get(db, entry.id).trace.config, config_of(db, "hr-bot", "production", entry.variant)]
    assert "hunter2" not in json.dumps(kept)
    changed = json.loads(json.dumps(config).replace("hunter2", "hunter3"))
    assert [name == entry.variant for name in variants_for(store, config, changed, kept[0])] == [True, False, True]


def test_ordinary_settings_stay_readable():
    config = {
        "max_tokens": 512,
        "tokenizer": "bpe",
        "token_limit": 9,
        "keyword_weight": 0.3,
        "passages": 4,
        "author": "hr",
    }
    assert hide_values(config, salt=str) == config


@pytest.mark.parametrize("batch", [1, 60])
def test_a_key_that_differs_on_every_request_is_named_and_ignored(store, caplog, batch):
    arrivals = [many_traces(1, config={"top_k": 4, "request_id": n})[0] for n in range(60)]
    with caplog.at_level(logging.WARNING):
        entries = [entry for at in range(0, 60, batch) for entry in admit(store, *arrivals[at : at + batch])]
    assert len({entry.variant for entry in entries[20:]}) == 1
    assert len(stored_variants(store)) <= 21
    assert [("'request_id'" in message) for message in caplog.messages] == [True]

    (changed,) = variants_for(store, {"top_k": 1, "request_id": 61})
    assert changed != entries[-1].variant
    with store.read() as db:
        assert config_of(db, "hr-bot", "production", entries[0].variant) == {"top_k": 4}


def test_many_deploys_in_turn_stay_apart(store):
    assert len(set(variants_for(store, *({"release": n} for n in range(30)), each=20))) == 30


def test_keys_that_are_new_on_every_request_share_one_variant_past_the_cap(store):
    names = variants_for(store, *({f"key-{n}": 1} for n in range(40)))
    assert set(names[20:]) == {OVERFLOW}
    assert len(stored_variants(store)) == 21


def test_only_live_traces_count_as_received(store):
    admit(store, *many_traces(1, at=time.time() - 500), imported=True)
    assert stored_variants(store)[0].last_received is None
    admit(store, *many_traces(1, at=1000.0), received_at=2000.0)
    admit(store, *many_traces(1), imported=True)
    assert stored_variants(store)[0].last_received == 2000
