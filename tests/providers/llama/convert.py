"""Download a Llama-shaped model and write it as an 8-bit GGUF file, without PyTorch.

Usage: convert.py REPOSITORY OUTPUT
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Weights = NDArray[np.float32]


def read_json(repository: str, name: str) -> dict[str, Any]:
    return json.loads(Path(hf_hub_download(repository, name)).read_bytes())


def read_tensors(path: str) -> Iterator[tuple[str, Weights]]:
    """Read a safetensors file of bfloat16, a type that NumPy lacks."""
    with open(path, "rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        numbers = np.fromfile(file, dtype="<u2")
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and only BF16 is supported")
        start, end = (offset // numbers.itemsize for offset in entry["data_offsets"])
        # A bfloat16 is the upper half of a float32.
        widened = np.left_shift(numbers[start:end], 16, dtype=np.uint32)
        yield name, widened.view(np.float32).reshape(entry["shape"])


def pair_rotary_rows(weights: Weights, heads: int) -> Weights:
    """Transformers rotates a head's halves together, and llama.cpp its neighbours."""
    size = len(weights) // heads
    within_head = np.arange(size).reshape(2, -1).T.ravel()
    return weights[[head * size + row for head in range(heads) for row in within_head]]


def describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: gguf.GGUFWriter, repository: str) -> None:
    folder = Path(hf_hub_download(repository, "tokenizer.json")).parent
    hf_hub_download(repository, "tokenizer_config.json")
    tokenizer = read_json(repository, "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], path: str) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for name, weights in read_tensors(path):
        layer = name.removesuffix(".weight")
        if heads := rotary_heads.get(layer.rpartition(".")[2]):
            weights = pair_rotary_rows(weights, heads)
        target = f"{names[layer]}.weight"
        if weights.ndim == 1:
            writer.add_tensor(target, weights)
        else:
            packed = gguf.quantize(weights, eight_bit)
            writer.add_tensor(target, packed, raw_dtype=eight_bit)


def convert(repository: str, output: str) -> None:
    config = read_json(repository, "config.json")
    writer = gguf.GGUFWriter(output, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, repository)
    add_weights(writer, config, hf_hub_download(repository, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
