"""The decoder of the comparison: transformers' Llama, with 100 million random weights."""

import functools
import os
import struct
from collections.abc import Callable

import torch
import torch.nn.functional as F
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM

from bert import token_ids
from worker import Form

FOLDER = "llama"
WIDTH, INNER, LAYERS, HEADS, KEY_HEADS, SIZE, VOCABULARY, POSITIONS, EPS = 768, 2048, 12, 12, 4, 64, 32000, 1024, 1e-5

GGUF_NAMES = {
    "model.embed_tokens": "token_embd", "model.norm": "output_norm", "model.layers": "blk",
    "input_layernorm": "attn_norm", "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output", "self_attn.": "attn_", "mlp.": "ffn_", "_proj": "",
}


def save_gguf(llama: LlamaForCausalLM, path: str) -> None:
    """llama.cpp's format. It turns neighbouring columns of a head, so q's and k's rows are reordered."""

    def text(value: str) -> bytes:
        return struct.pack("<Q", len(value)) + value.encode()

    sizes = {
        "vocab_size": VOCABULARY, "context_length": POSITIONS, "embedding_length": WIDTH, "block_count": LAYERS,
        "feed_forward_length": INNER, "attention.head_count": HEADS, "attention.head_count_kv": KEY_HEADS,
    }
    settings = [text(f"llama.{key}") + struct.pack("<II", 4, size) for key, size in sizes.items()] + [
        text("llama.attention.layer_norm_rms_epsilon") + struct.pack("<If", 6, EPS),
        text("general.architecture") + struct.pack("<I", 8) + text("llama"),
        text("tokenizer.ggml.model") + struct.pack("<I", 8) + text("none"),
    ]
    entries, data = [], bytearray()
    for name, parameter in llama.named_parameters():
        w = parameter.data
        if "q_proj" in name or "k_proj" in name:
            w = w.view(-1, 2, SIZE // 2, WIDTH).transpose(1, 2).reshape(w.shape)
        for old, new in GGUF_NAMES.items():
            name = name.replace(old, new)
        entries.append(text(name) + struct.pack(f"<I{w.dim()}QIQ", w.dim(), *reversed(w.shape), 0, len(data)))
        data += w.numpy().tobytes()
    header = b"GGUF" + struct.pack("<IQQ", 3, len(entries), len(settings)) + b"".join(settings + entries)
    with open(path, "wb") as file:
        file.writelines([header, bytes(-len(header) % 32), data])


@functools.cache
def model() -> LlamaForCausalLM:
    """Saves the model too, for basin and for llama.cpp."""
    torch.manual_seed(1)
    llama = LlamaForCausalLM(LlamaConfig.from_dict({
        "vocab_size": VOCABULARY, "hidden_size": WIDTH, "intermediate_size": INNER, "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS, "num_key_value_heads": KEY_HEADS, "max_position_embeddings": POSITIONS,
        "rms_norm_eps": EPS, "tie_word_embeddings": True,
    })).eval()
    for p in llama.parameters():
        if p.dim() == 1:  # gains of 1 would hide mistakes
            p.data += 0.1 * torch.randn_like(p)
    llama.save_pretrained(FOLDER)
    save_gguf(llama, os.path.join(FOLDER, "float32.gguf"))
    return llama


def in_transformers(llama: LlamaForCausalLM, ids: torch.Tensor, cached: int) -> Callable[[], torch.Tensor]:
    cache = llama(ids).past_key_values if cached else None

    def call() -> torch.Tensor:
        if cache is not None:
            cache.crop(cached - ids.shape[1])
        return llama(ids[:, cached:], past_key_values=cache or DynamicCache(), logits_to_keep=1).logits

    return call


def written_out(llama: LlamaForCausalLM, ids: torch.Tensor, cached: int) -> Callable[[], torch.Tensor]:
    """Without transformers' Python, with the cache in place, and the last layer on the last token alone."""
    caches = torch.empty(LAYERS, 2, 1, KEY_HEADS, ids.shape[1], SIZE)
    cos, sin = llama.model.rotary_emb(caches, torch.arange(ids.shape[1])[None])
    sin[..., : SIZE // 2] *= -1

    def feed(first: int, end: int) -> torch.Tensor:
        def heads(y: torch.Tensor) -> torch.Tensor:
            return y.view(1, len(y), -1, SIZE).transpose(1, 2)

        def turned(y: torch.Tensor) -> torch.Tensor:
            return torch.addcmul(y * cos[:, first:end], y.roll(SIZE // 2, -1), sin[:, first:end])

        x = llama.model.embed_tokens(ids[0, first:end])
        for layer, (keys, values) in zip(llama.model.layers, caches):
            attention, mlp = layer.self_attn, layer.mlp
            h = F.rms_norm(x, (WIDTH,), layer.input_layernorm.weight, EPS)
            q = turned(heads(attention.q_proj(h)))
            keys[:, :, first:end] = turned(heads(attention.k_proj(h)))
            values[:, :, first:end] = heads(attention.v_proj(h))
            if layer is llama.model.layers[-1]:
                x, q = x[-1:], q[:, :, -1:]
            k, v = keys[:, :, :end], values[:, :, :end]
            y = F.scaled_dot_product_attention(q, k, v, is_causal=len(x) > 1, enable_gqa=True)
            x += attention.o_proj(y[0].transpose(0, 1).reshape(x.shape))
            h = F.rms_norm(x, (WIDTH,), layer.post_attention_layernorm.weight, EPS)
            x += mlp.down_proj(F.silu(mlp.gate_proj(h), inplace=True).mul_(mlp.up_proj(h)))
        return llama.lm_head(llama.model.norm(x))

    if cached:
        feed(0, cached)
    return lambda: feed(cached, ids.shape[1])


def decoder(weights: str, cached: str) -> dict[str, Form]:
    """Feeds the ids that follow the cached ones. It leaves transformers' own logits in the file "reference"."""
    llama, ids = model(), token_ids()
    llama(ids, logits_to_keep=1).logits.numpy().tofile("reference")
    if weights == "int8":
        layers = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
        llama = torch.ao.quantization.quantize_dynamic(llama, layers)
    return {form.__name__: Form(form(llama, ids, int(cached))) for form in (in_transformers, written_out)}
