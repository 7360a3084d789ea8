"""Convert a SmolLM2 model from safetensors to llama.cpp's format, in 8 bits.

Usage: to_gguf.py MODEL_FOLDER OUT.gguf

llama.cpp's own converter needs PyTorch. This one needs only numpy and gguf.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text(encoding="utf-8")))


def tensors(path: Path) -> Iterator[tuple[str, Floats]]:
    data = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, not BF16")
        begin, end = entry["data_offsets"]
        # A bfloat16 is the upper half of a float32.
        halves = data[start + begin : start + end].view("<u2").astype(np.uint32)
        yield name, (halves << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights: Floats, heads: int) -> Floats:
    """llama.cpp rotates neighbouring rows, where the model pairs a head's halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=lambda token: ids[token])
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [kinds.CONTROL if token in special else kinds.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    settings = read_json(folder / "tokenizer_config.json")
    writer.add_chat_template(settings["chat_template"])


def main(folder: Path, out: Path) -> None:
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(out, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(folder / "model.safetensors"):
        if ".q_proj." in name:
            weights = interleave(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = interleave(weights, config["num_key_value_heads"])
        target = names.get_name(name, try_suffixes=[".weight"])
        if target is None:
            sys.exit(f"llama.cpp has no place for {name}")
        types = gguf.GGMLQuantizationType
        kind = types.Q8_0 if weights.ndim == 2 else types.F32
        writer.add_tensor(target, gguf.quantize(weights, kind), raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
