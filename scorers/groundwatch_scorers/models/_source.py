"""Where a model's published files come from: the Hugging Face Hub or a folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from groundwatch_scorers.errors import ModelUnavailable

FILES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str
    adapter: Path | None = None
    """Our fitted corrections to its weights."""

    @property
    def name(self) -> str:
        adapted = f"+{hashlib.sha256(self.adapter.read_bytes()).hexdigest()[:8]}" if self.adapter else ""
        return f"{self.repository}@{self.revision[:12]}{adapted}".replace("/", "--")

    def files(self) -> Path:
        """Downloads what the Hub's own cache lacks, with a progress bar on standard error."""
        from huggingface_hub import hf_hub_download

        try:
            paths = [hf_hub_download(self.repository, file, revision=self.revision) for file in FILES]
        # The Hub client raises its HTTP library's errors as they are, and that library changes between versions.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelUnavailable(
                f"Could not download {self.repository} ({', '.join(FILES)}) from the Hugging Face Hub: {cause}\n"
                "Check the name and the network. For a machine with no route to the Hub, run "
                "`groundwatch models DIR` on one that has, copy DIR over and set GROUNDWATCH_MODELS_DIR to it."
            ) from error
        return Path(paths[0]).parent


@dataclass(frozen=True)
class FolderModel:
    folder: Path
    name: str
    adapter = None

    @classmethod
    def at(cls, folder: Path) -> Self:
        """Named by its content, so that new weights in the same folder make a new judge version."""
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise ModelUnavailable(
                f"The model folder {folder} has no {', '.join(missing)}. "
                "Save the model and its fast tokenizer there with `save_pretrained`."
            )
        digest = hashlib.sha256()
        for file in FILES:
            with (folder / file).open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return cls(folder, f"folder@{digest.hexdigest()[:12]}")

    def files(self) -> Path:
        return self.folder


Source = HubModel | FolderModel

ENTAILMENT = HubModel(
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    Path(__file__).with_name("entailment.npz"),
)
SKIMMER = HubModel(
    "cross-encoder/nli-deberta-v3-xsmall",
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    Path(__file__).with_name("skimmer.npz"),
)
RERANKER = HubModel("cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "1427fd652930e4ba29e8149678df786c240d8825")


def entailment_source(name: str | None) -> Source:
    """`name` is a folder, `owner/model` or `owner/model@revision`."""
    if not name or name == ENTAILMENT.repository:
        return ENTAILMENT
    folder = Path(name).expanduser()
    if folder.is_dir() or folder.is_absolute() or name.startswith("."):
        return FolderModel.at(folder)
    repository, _, revision = name.partition("@")
    return HubModel(repository, revision or "main")
