from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, HttpUrl, SecretStr, model_validator

from groundwatch_scorers import JudgeOptions, LlmJudgeOptions


class JudgeSettings(BaseModel):
    """Judge"""

    models_dir: Path | None = Field(
        None, description="A folder written by `groundwatch models`. Without it, `~/.cache/groundwatch/models`."
    )
    entailment_model: str | None = Field(None, description="Your own entailment model: a Hub id or a folder.")
    judge_threads: int = Field(1, ge=1, description="Threads for each scorer's models.")
    citation_checks: Literal["auto", "on", "off"] = Field(
        "auto", description="`auto` starts a service's citation checks once it has cited; `score` reads it as `on`."
    )
    llm_judge_url: HttpUrl | None = Field(
        None,
        description="An OpenAI-compatible base URL, such as `http://localhost:8000/v1`. Setting it turns on the LLM "
        "judge, which sends questions, claims and passages there.",
    )
    llm_judge_model: str | None = Field(None, description="The model to ask for at that URL.")
    llm_judge_api_key: SecretStr | None = Field(None, description="Sent to that URL as a bearer token.")
    llm_judge_claims: Literal["borderline", "all"] = Field(
        LlmJudgeOptions.claims, description="Which claims the LLM judge is asked about."
    )
    llm_judge_tokens_per_hour: int = Field(
        LlmJudgeOptions.tokens_per_hour,
        ge=1,
        description="For each process. Past it, traces that need the LLM judge are counted as unscorable.",
    )
    llm_judge_timeout_seconds: float = Field(
        LlmJudgeOptions.timeout_seconds, gt=0, description="For each request, of which a claim gets up to three."
    )

    @model_validator(mode="after")
    def _llm_judge_is_complete(self) -> Self:
        if bool(self.llm_judge_url) != bool(self.llm_judge_model):
            raise ValueError("the LLM judge needs both llm_judge_url and llm_judge_model; set both, or neither")
        return self

    def judge_options(self) -> JudgeOptions:
        llm = None
        if self.llm_judge_url and self.llm_judge_model:
            llm = LlmJudgeOptions(
                url=str(self.llm_judge_url),
                model=self.llm_judge_model,
                api_key=self.llm_judge_api_key.get_secret_value() if self.llm_judge_api_key else None,
                claims=self.llm_judge_claims,
                tokens_per_hour=self.llm_judge_tokens_per_hour,
                timeout_seconds=self.llm_judge_timeout_seconds,
            )
        return JudgeOptions(self.models_dir, self.entailment_model, self.judge_threads, llm=llm)
