"""Turns a Llama-style model from the hub into the file that llama.cpp loads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from genc_studio.errors import StudioError


def convert_llama(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    _check_convertible(folder, config)
    writer = gguf.GGUFWriter(output, "llama")
    heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(shared_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    _add_tokenizer(writer, folder, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _bfloat16_tensors(folder / "model.safetensors"):
        if rotated_heads := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
            # The hub keeps the two halves of each rotary pair apart; llama.cpp interleaves them.
            tensor = (
                tensor.reshape(rotated_heads, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        target = names.get_name(name, try_suffixes=(".weight",))
        assert target is not None, name
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(target, gguf.quants.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _check_convertible(folder: Path, config: dict[str, Any]) -> None:
    splitters = (json.loads((folder / "tokenizer.json").read_bytes()).get("pre_tokenizer") or {}).get(
        "pretokenizers", ()
    )
    like_smollm = [splitter["type"] for splitter in splitters] == ["Digits", "ByteLevel"]
    kind = (
        config.get("model_type"),
        config.get("torch_dtype") or config.get("dtype"),
        config.get("rope_scaling"),
    )
    if kind != ("llama", "bfloat16", None) or not like_smollm:
        raise StudioError(
            "Studio converts only models of the SmolLM family. Name a GGUF file: hf://OWNER/NAME/FILE.gguf."
        )


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((folder / "tokenizer_config.json").read_bytes())["chat_template"])


def _bfloat16_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The safetensors package cannot hand BF16 to numpy, which has no such type."""
    with path.open("rb") as stream:
        header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
        header.pop("__metadata__", None)
        base = stream.tell()
        for name, entry in header.items():
            start, end = entry["data_offsets"]
            stream.seek(base + start)
            top_halves = np.frombuffer(stream.read(end - start), "<u2").astype(np.uint32)
            yield name, (top_halves << 16).view(np.float32).reshape(entry["shape"])
