#!/usr/bin/env bash
# Runs the language-model client and `crumbs capture` against a real llama.cpp server on loopback.
#
# Usage: llama-test.sh WORK_FOLDER
#
# Needs micromamba, python3 and curl. The first run puts llama.cpp and SmolLM2-360M-Instruct,
# some 2 GB, into WORK_FOLDER.
set -euo pipefail

mkdir -p "${1:?usage: llama-test.sh WORK_FOLDER}"
work=$(cd "$1" && pwd)
cd "$(dirname "$0")"

if [[ ! -x $work/llama/bin/llama-server ]]; then
    HOME=$work MAMBA_ROOT_PREFIX=$work/mamba \
        micromamba create -q -y -p "$work/llama" -c conda-forge 'llama.cpp=*=cpu*'
fi

if [[ ! -f $work/model.gguf ]]; then
    hub=https://huggingface.co/HuggingFaceTB/SmolLM2-360M-Instruct/resolve/main
    for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
        curl -fsSL --create-dirs -o "$work/source/$file" "$hub/$file"
    done
    python3 -m venv "$work/venv"
    "$work/venv/bin/pip" install -q --no-cache-dir gguf numpy
    "$work/venv/bin/python" to_gguf.py "$work/source" "$work/model.part"
    mv "$work/model.part" "$work/model.gguf"
    rm -r "$work/source"
fi

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
# Temperature 0 makes the run repeatable.
HOME=$work "$work/llama/bin/llama-server" --model "$work/model.gguf" --host 127.0.0.1 \
    --port "$port" --ctx-size 2048 --temp 0 --threads 1 >"$work/server.log" 2>&1 &
server=$!
trap 'kill "$server" && wait "$server" || true' EXIT

curl -fs --noproxy '*' --retry 120 --retry-delay 1 --retry-all-errors -o /dev/null \
    "http://127.0.0.1:$port/health" || {
    echo "llama-server did not start; see $work/server.log" >&2
    exit 1
}
LLAMA_URL=http://127.0.0.1:$port/v1 \
    cargo test --workspace --test it --test cli llama_cpp -- --ignored --nocapture
