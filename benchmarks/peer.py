"""The paper's model as its authors run it, for benchmarks/speed.py to time.

    python benchmarks/peer.py COUNTS.json

Its weights are not published, so they are random. COUNTS.json has, for each `generate` call, the tokens of the
prompt and the tokens to write, and the model is held to exactly those.
"""

import json
import sys
from pathlib import Path

import torch
from transformers import GPT2Config, GPT2LMHeadModel

VOCABULARY, CONTEXT = 1000, 2048


def main(counts: Path) -> None:
    config = GPT2Config(
        vocab_size=VOCABULARY, n_positions=CONTEXT, n_embd=768, n_layer=12, n_head=16, bos_token_id=1, eos_token_id=2
    )
    model = GPT2LMHeadModel(config).eval()
    for prompt, written in json.loads(counts.read_text()):
        ids = torch.randint(3, VOCABULARY, (1, min(prompt, CONTEXT - written)))
        limits = {"min_new_tokens": written, "max_new_tokens": written}
        model.generate(ids, attention_mask=torch.ones_like(ids), do_sample=True, top_k=10, pad_token_id=0, **limits)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
