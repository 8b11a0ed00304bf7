"""The encoder of the comparison: transformers' BertModel, with random weights."""

import functools
import os

import numpy as np
import torch
from transformers import BertConfig, BertModel

from worker import Form

FOLDER = "bert"


@functools.cache
def model(attention: str) -> BertModel:
    """The first worker to need the model saves it, for the others and for basin."""
    if not os.path.isdir(FOLDER):
        torch.manual_seed(1)
        config = BertConfig(vocab_size=1000, hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        fresh = BertModel(config, add_pooling_layer=False)
        for p in fresh.parameters():  # biases of 0 and gains of 1 would hide mistakes
            p.data += 0.03 * torch.randn_like(p)
        fresh.save_pretrained(FOLDER)
    return BertModel.from_pretrained(FOLDER, add_pooling_layer=False, attn_implementation=attention).eval()


def token_ids() -> torch.Tensor:
    return torch.from_numpy(np.fromfile("ids", np.float32)).long()[None]


def save_states() -> None:
    """Leaves transformers' own result in the file "reference", which all must match."""
    model("eager")(token_ids()).last_hidden_state.numpy().tofile("reference")


def encoder() -> dict[str, Form]:
    save_states()
    ids = token_ids()

    def form(bert: BertModel) -> Form:
        return Form(torch.inference_mode()(lambda: bert(ids).last_hidden_state))

    return {attention: form(model(attention)) for attention in ("eager", "sdpa")}
