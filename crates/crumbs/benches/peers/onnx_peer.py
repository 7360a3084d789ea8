"""Embeds each line of standard input with onnxruntime, on as many threads as there are cores.

Usage: onnx_peer.py fetch|embed FOLDER
"""

import json
import os
import sys
import time

BATCH = 16


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def fetch(folder: str) -> None:
    from huggingface_hub import hf_hub_download  # not at the top, where `embed` would pay for it

    for name in ("onnx/model.onnx", "tokenizer.json"):
        hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_dir=folder)


def embed(folder: str) -> None:
    import numpy
    import onnxruntime
    import tokenizers

    texts = sys.stdin.read().splitlines()
    tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_padding()  # to the longest of a batch, where the file says 128
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    session = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx", options)
    started, vectors = time.perf_counter(), 0
    for first in range(0, len(texts), BATCH):
        batch = tokenizer.encode_batch(texts[first : first + BATCH])
        ids = numpy.array([text.ids for text in batch])
        mask = numpy.array([text.attention_mask for text in batch])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
        vectors += len(session.run(None, inputs)[0].mean(axis=1))
    print(json.dumps({"vectors": vectors, "seconds": time.perf_counter() - started}))


if __name__ == "__main__":
    {"fetch": fetch, "embed": embed}[sys.argv[1]](sys.argv[2])
