"""Print the token ids and vectors that the local embedder is tested against.

Usage: reference.py model.onnx tokenizer.json > tests/fixtures/reference.jsonl

Both files are all-MiniLM-L6-v2's; docs/internals/models.md says where to get them.
Needs numpy, onnxruntime and tokenizers<1.
"""

import json
import sys

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

TEXTS = [
    "continue simplifying the checkout header",
    "SameSite=None on the cookie fails: Safari drops it on localhost.",
    "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8, see e3b0c44..a1f09c2",
    "parseHTTPResponse() in src/net/http_client.rs returns Err(ECONNRESET)",
    "Déjà vu: the naïve café menu, ÅNGSTRÖM, straße, İstanbul, ΟΔΟΣ",
    "修复parseConfig的缓存问题。キャッシュが壊れた 캐시 오류",
    "tabs\tand\r\nbreaks\u00a0zero\u200bwidth\x00nul\x0bvt\ufffd\u0085 \u2028end",
    "ship it 🚀 — “quoted” … 50% of $3.99 ± 1 € <a|b> ^_^ `x` ~y",
    "Не работает кэш, कैश काम नहीं करता, ذاكرة",  # noqa: RUF001
    "a" * 101 + " " + "b" * 100,
    "",
    " ".join(f"step {n} retried the upload" for n in range(80)),
]


def main(model: str, tokenizer_file: str) -> None:
    tokenizer = Tokenizer.from_file(tokenizer_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    session = onnxruntime.InferenceSession(model)
    for text in TEXTS:
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        vector = [round(float(x), 5) for x in mean / np.linalg.norm(mean)]
        case = {"text": text, "ids": ids[0].tolist(), "vector": vector}
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
