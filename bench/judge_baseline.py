"""The same models through transformers. It runs in the PyTorch environment, so it imports nothing of ours.

Reads {"checkpoint", "pairs"} on standard input; writes {"logits", "seconds"}, in CPU time without loading.
"""

import json
import os
import sys
import time

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import torch
from transformers import AutoModelForSequenceClassification, PreTrainedTokenizerFast


def main() -> None:
    request = json.load(sys.stdin)
    torch.set_num_threads(1)
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=f"{request['checkpoint']}/tokenizer.json")
    model = AutoModelForSequenceClassification.from_pretrained(request["checkpoint"], dtype=torch.float32).eval()

    def read(first: str, second: str) -> list[float]:
        with torch.inference_mode():
            inputs = tokenizer(first, second, truncation=True, max_length=512, return_tensors="pt")
            return model(input_ids=inputs["input_ids"]).logits[0].tolist()

    read("Warm", "up")
    start = time.process_time()
    logits = [read(*pair) for pair in request["pairs"]]
    json.dump({"logits": logits, "seconds": time.process_time() - start}, sys.stdout)


if __name__ == "__main__":
    main()
