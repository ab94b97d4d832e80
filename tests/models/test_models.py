import json
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from groundwatch_scorers.models import ENTAILMENT, RERANKER, SKIMMER, Models, ModelUnavailable, fetch_models
from groundwatch_scorers.models._encoder import Encoder
from groundwatch_scorers.models._folder import prepared
from groundwatch_scorers.models._tokens import Tokens

PREMISE = "연차휴가는 사용일 3일 전까지 신청하여야 한다."


@pytest.fixture(scope="module")
def models():
    return Models.load()


@pytest.fixture
def folder(tmp_path):
    """A models folder of the test's own, with the small models already in it."""
    (tmp_path / "models").mkdir()
    for model in fetch_models().glob("cross-encoder--*"):
        (tmp_path / "models" / model.name).symlink_to(model)
    return tmp_path / "models"


@pytest.fixture
def checkpoint(tmp_path):
    """A tiny BERT whose bias makes it always choose its last label."""
    dense = ["pooler.dense", "encoder.layer.0.intermediate.dense", "encoder.layer.0.output.dense"]
    dense += [f"encoder.layer.0.attention.{name}" for name in ("self.query", "self.key", "self.value", "output.dense")]
    norms = ["embeddings", "encoder.layer.0.output", "encoder.layer.0.attention.output"]
    shapes = {f"{name}.weight": (8, 8) for name in dense} | {f"{name}.bias": (8,) for name in dense}
    shapes |= {f"{name}.LayerNorm.{part}": (8,) for name in norms for part in ("weight", "bias")}
    shapes |= {"embeddings.word_embeddings.weight": (250_002, 8), "embeddings.position_embeddings.weight": (512, 8)}
    chance = np.random.default_rng(0)
    tensors = {f"bert.{name}": chance.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    tensors |= {"classifier.weight": np.zeros((3, 8), np.float32), "classifier.bias": np.array([0, 0, 9], np.float32)}
    path = tmp_path / "checkpoint"
    path.mkdir()
    save_file(tensors, path / "model.safetensors")
    (path / "tokenizer.json").symlink_to(next(fetch_models().glob("cross-encoder--mmarco*/tokenizer.json")))
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": 8, "layer_norm_eps": 1e-12}
    config |= {"num_attention_heads": 2, "num_hidden_layers": 1}
    config |= {"id2label": {"0": "CONTRADICTION", "1": "NEUTRAL", "2": "ENTAILMENT"}}
    (path / "config.json").write_text(json.dumps(config))
    return path


def configure(checkpoint, **changes):
    path = checkpoint / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_entailment_in_both_languages_and_across_them(models):
    assert models.entailment.read(PREMISE, "연차는 미리 신청해야 합니다.").entailment > 0.6
    assert models.entailment.read(PREMISE, "Annual leave needs no application.").contradiction > 0.6
    assert models.entailment.read("The shop opens at nine.", "The shop sells bicycles.").neutral > 0.6


def test_the_skimmer_doubts_what_its_evidence_lacks_and_reads_a_claim_of_any_length(models):
    def doubt(claim):
        words = claim.split()
        return models.skimmer.read("The shop opens at nine and closes at five.", words, np.ones((len(words), 13), "f"))

    assert doubt("The shop also repairs bicycles for free.") > doubt("The shop opens at nine.") + 1
    assert np.isfinite(doubt("very " * 2000))


def test_a_new_adapter_is_prepared_in_a_folder_of_its_own(tmp_path):
    (tmp_path / "adapter.npz").write_bytes(b"refitted")
    assert len({replace(SKIMMER, adapter=path).name for path in (SKIMMER.adapter, tmp_path / "adapter.npz", None)}) == 3


@pytest.mark.parametrize("model", [ENTAILMENT, RERANKER], ids=["entailment", "reranker"])
def test_the_trimmed_vocabulary_gives_korean_and_english_the_published_vectors(model):
    text = f"{PREMISE} Café fees: ₩5,000 — or 20°C."
    with safe_open(model.files() / "model.safetensors", "np") as tensors:
        table = tensors.get_slice(next(name for name in list(tensors.keys()) if "word_embeddings" in name))
        published = [table[row : row + 1][0] for row in Tokens(model.files() / "tokenizer.json").of(text)]
    assert np.array_equal(Encoder(prepared(model, fetch_models())).pieces(text), np.float16(published))


def test_the_passage_that_answers_is_the_more_relevant(models):
    question = "How early do I have to request annual leave?"
    assert (
        models.reranker.read(question, PREMISE).logit > models.reranker.read(question, "식당은 정오에 연다.").logit + 2
    )


def test_text_too_long_or_empty_or_like_a_control_token_is_read(models):
    for premise, hypothesis in (("long text " * 2000, "Short."), ("", ""), ("[SEP] a", "[CLS]")):
        result = models.entailment.read(premise, hypothesis)
        assert result.entailment + result.neutral + result.contradiction == pytest.approx(1)
        assert len(result.hypothesis_states) < 8


def test_outputs_depend_on_neither_threads_nor_other_pairs_and_need_no_network(models, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    pairs = [(PREMISE * repeats, "연차는 미리 신청해야 합니다.") for repeats in (1, 2, 9)]
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(Models.load(threads=2).entailment.read, *zip(*pairs[::-1], strict=True)))
    for pair, result in zip(pairs[::-1], together, strict=True):
        assert np.array_equal(models.entailment.read(*pair).logits, result.logits)


def test_a_users_own_model_is_read_by_its_labels_and_versioned_by_its_content(folder, checkpoint, models):
    own = Models.load(folder, str(checkpoint))
    assert own.entailment.read("a", "b").entailment > 0.99
    assert not own.entailment.builtin
    assert own.version != models.version
    assert all(path.stat().st_mode & 0o044 for path in folder.glob("folder*/*"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "t5"}, "type t5 can't be run"),
        ({"num_hidden_layers": 2}, "doesn't hold a sequence classifier"),
        ({"id2label": {"0": "LABEL_0", "1": "LABEL_1", "2": "LABEL_2"}}, "labels are LABEL_0"),
    ],
)
def test_an_unusable_model_is_refused_with_the_cause(folder, checkpoint, changes, message):
    configure(checkpoint, **changes)
    with pytest.raises(ModelUnavailable, match=message):
        Models.load(folder, str(checkpoint))


def test_a_folder_without_weights_names_the_missing_file(folder, checkpoint):
    (checkpoint / "model.safetensors").unlink()
    with pytest.raises(ModelUnavailable, match=r"has no model\.safetensors"):
        Models.load(folder, str(checkpoint))


def test_a_failed_download_says_how_to_work_offline(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(ModelUnavailable, match="groundwatch models DIR"):
        Models.load(tmp_path / "models")


def test_a_full_disk_leaves_no_half_made_model(folder, checkpoint, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(onnx, "save", full)
    with pytest.raises(ModelUnavailable, match="No space left"):
        Models.load(folder, str(checkpoint))
    assert {path.name[:5] for path in folder.iterdir() if path.is_dir()} == {"cross"}
