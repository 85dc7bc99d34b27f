"""usage: run.py PROGRAM SECONDS [TARGET...]

Fuzzes each target in turn, starting from its corpus and from what earlier runs found. An input that
fails is left beside PROGRAM, and printed as a line to add to the corpus once its fault is mended.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"


def escape(data):
    return re.sub(rb"[^ -\[\]-~]", lambda found: b"\\x%02x" % found[0][0], data).decode()


def unescape(line):
    return re.sub(rb"\\x(..)", lambda found: bytes([int(found[1], 16)]), line)


def fuzz(program, seconds, name):
    found = program.parent / "found" / name
    found.mkdir(parents=True, exist_ok=True)
    for number, line in enumerate((CORPUS / name).read_bytes().splitlines()):
        (found / f"seed-{number}").write_bytes(unescape(line))
    failure, log = found.with_suffix(".failure"), found.with_suffix(".log")
    failure.unlink(missing_ok=True)
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2048", "-max_len=4096"]
    with log.open("w") as output:
        command = [program, found, *limits, "-close_fd_mask=3", f"-exact_artifact_path={failure}"]
        status = subprocess.call(command, env=os.environ | {"FUZZ_TARGET": name}, stderr=output)
    if failure.exists():
        print(f"{name}: FAILED; see {log}\n{escape(failure.read_bytes())}", flush=True)
    else:
        print(f"{name}: {log.read_text(errors='replace').splitlines()[-1]}", flush=True)
    return status == 0


if __name__ == "__main__":
    names = sys.argv[3:] or sorted(path.name for path in CORPUS.iterdir())
    results = [fuzz(Path(sys.argv[1]).resolve(), int(sys.argv[2]), name) for name in names]
    sys.exit(not all(results))
