from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from groundwatch_scorers import JudgeOptions


class JudgeSettings(BaseModel):
    """Judge"""

    models_dir: Path | None = Field(
        None, description="A folder written by `groundwatch models`. Without it, models come from the Hub's cache."
    )
    entailment_model: str | None = Field(None, description="Your own entailment model: a Hub id or a folder.")
    judge_threads: int = Field(1, ge=1, description="Threads for each scorer's models.")
    citation_checks: Literal["auto", "on", "off"] = Field(
        "auto", description="`auto` starts a service's citation checks once it has cited; `score` reads it as `on`."
    )

    def judge_options(self) -> JudgeOptions:
        return JudgeOptions(
            models_dir=self.models_dir, entailment_model=self.entailment_model, threads=self.judge_threads
        )
