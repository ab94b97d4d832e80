"""The folder of prepared models. A model appears in it whole or not at all, and once there needs no network."""

import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from groundwatch_scorers.errors import ModelUnavailable
from groundwatch_scorers.models._source import ENTAILMENT, RERANKER, HubModel, Source

_FORMAT = 2
"""Raised whenever the same checkpoint would give a different graph."""


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "groundwatch" / "models"


def prepared(source: Source, folder: Path) -> Path:
    target = folder / f"{source.name}-v{_FORMAT}"
    if target.is_dir():
        return target
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if not target.is_dir():
                _build(source, target)
    except OSError as error:
        raise ModelUnavailable(
            f"{folder} has no {target.name}, and it can't be written there: {error.strerror}. "
            "Fill the folder with `groundwatch models DIR`, or set GROUNDWATCH_MODELS_DIR to a writable one."
        ) from error
    return target


def _build(source: Source, target: Path) -> None:
    from safetensors import SafetensorError

    from groundwatch_scorers.models._prepare import prepare

    if isinstance(source, HubModel):
        print(f"Fetching and preparing {source.repository}; this happens once.", file=sys.stderr)
    checkpoint = source.files()
    partial = target.with_name(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        prepare(checkpoint, partial, source.adapter, trim=source in (ENTAILMENT, RERANKER))
        partial.rename(target)
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise ModelUnavailable(
            f"{checkpoint} doesn't hold a sequence classifier with 16- or 32-bit float weights: {error}"
        ) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
