"""Time a whole cold `crumbs recall` beside onnxruntime embedding one query from a cold start.

Usage: cold_recall.py CRUMBS MODEL_CACHE ONNX_FOLDER

CRUMBS is a release build. ONNX_FOLDER holds model.onnx and tokenizer.json; docs/models.md says
where to get them. Needs Unix, git, numpy, onnxruntime and tokenizers<1. Exits 1 on a missed target.
"""

import contextlib
import itertools
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GOALS = 1000  # each with a checkpoint and two dead ends
OTHER_CARDS = 6000
RUNS = 21
QUERY = "continue simplifying the checkout header"
MAX_RATIO = 1 / 3
MAX_MEGABYTES = 200

REFERENCE = """
import sys, numpy, onnxruntime, tokenizers
folder, query = sys.argv[1:]
tokenizer = tokenizers.Tokenizer.from_file(folder + "/tokenizer.json")
tokenizer.no_padding()
ids = numpy.array([tokenizer.encode(query).ids])
inputs = dict(input_ids=ids, attention_mask=ids * 0 + 1, token_type_ids=ids * 0)
onnxruntime.InferenceSession(folder + "/model.onnx").run(None, inputs)
"""


def write_records(shelf: Path, vocabulary: Path) -> None:
    """Texts of the model's own words, as unevenly used as in prose. The query's are common."""
    rng = random.Random(0)
    words = [word for word in vocabulary.read_text().split()[2000:12000] if word.isalpha()]
    words[50:50] = QUERY.split()
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def text(length: int) -> str:
        return " ".join(rng.choices(words, cum_weights=weights, k=length))

    def write(folder: str, name: str, content: str) -> None:
        (shelf / folder).mkdir(exist_ok=True)
        (shelf / folder / f"{name}.md").write_text(content + "\n")

    for n in range(GOALS):
        front = f"---\ngoal: goal-{n}\n---\n"
        write("goals", f"goal-{n}", f"# {text(6)}\n\n## Tasks\n\n- [ ] {text(8)}")
        sections = (f"## {name}\n{text(14)}\n" for name in ("Next", "Direction", "Open question"))
        write("checkpoints", f"saved-{n}", front + "\n".join(sections))
        for name in (f"first-{n}", f"second-{n}"):
            write("dead-ends", name, f"{front}{text(8)}\n\n## Why\n{text(12)}")
    for n in range(OTHER_CARDS):
        write(("decisions", "ideas", "notes")[n % 3], f"card-{n}", text(25))


def fill_in_vectors(index: Path) -> None:
    """Gives each text without vectors those of another. Reading them costs the same, and embedding
    them all would take minutes."""
    with contextlib.closing(sqlite3.connect(index)) as db, db:
        real = db.execute("SELECT model, embedding FROM vectors").fetchall()
        hashes = db.execute("SELECT hash FROM documents").fetchall()
        rows = (pair + hashed for pair, hashed in zip(itertools.cycle(real), hashes))
        db.executemany(
            "INSERT OR IGNORE INTO vectors (model, embedding, hash) VALUES (?,?,?)", rows
        )


def measure(argv: list[str], folder: Path, env: dict[str, str]) -> tuple[float, float]:
    """Milliseconds and peak megabytes."""
    started = time.perf_counter()
    child = subprocess.Popen(argv, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    elapsed = time.perf_counter() - started
    assert status == 0, f"{argv[0]} failed"
    return elapsed * 1e3, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(crumbs: str, models: str, onnx: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        home, repo = Path(scratch), Path(scratch, "repo")
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "CRUMBS_HOME": scratch}
        env["CRUMBS_MODELS"] = models

        def run(*argv: str) -> bytes:
            return subprocess.check_output(argv, cwd=repo, env=env, stderr=subprocess.DEVNULL)

        repo.mkdir()
        run("git", "init")
        run(crumbs, "init")
        write_records(repo / ".crumbs", Path(models, "all-MiniLM-L6-v2", "vocab.txt"))
        run(crumbs, "recall", QUERY)
        fill_in_vectors(next(home.glob("projects/*/recall.db")))
        answer = json.loads(run(crumbs, "--json", "recall", QUERY))
        assert not answer["notices"] and answer["hits"][0]["distance"] is not None, answer

        commands = ([crumbs, "recall", QUERY], [sys.executable, "-c", REFERENCE, onnx, QUERY])
        # Interleaved, so that whatever else the machine does falls on both.
        rounds = [[measure(argv, repo, env) for argv in commands] for _ in range(RUNS)]

    ours, theirs = (
        (statistics.median(ms for ms, _ in runs), max(mb for _, mb in runs))
        for runs in zip(*rounds, strict=True)
    )
    ratio = ours[0] / theirs[0]
    print(f"crumbs recall, {4 * GOALS + OTHER_CARDS} records: {ours[0]:.0f} ms, {ours[1]:.0f} MB")
    print(f"onnxruntime, one query: {theirs[0]:.0f} ms, {theirs[1]:.0f} MB")
    print(f"ratio {ratio:.2f}; the targets are under {MAX_RATIO:.2f} and {MAX_MEGABYTES} MB")
    return 0 if ratio < MAX_RATIO and ours[1] < MAX_MEGABYTES else 1


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    sys.exit(main(*map(os.path.abspath, sys.argv[1:])))
