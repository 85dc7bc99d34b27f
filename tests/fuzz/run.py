"""Fuzzes the targets in turn, a minute at a time, until each has had SECONDS of CPU time.

Each starts from its corpus and from what earlier runs found. An input that fails is left beside
PROGRAM, and printed as a line to add to the corpus once its fault is mended.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"
PIECE_SECONDS = 60
# One input frees far less than this, and memory that is reused costs no page faults.
ASAN_OPTIONS = "quarantine_size_mb=32:malloc_context_size=10"


def escape(data):
    return re.sub(rb"[^ -\[\]-~]", lambda found: b"\\x%02x" % found[0][0], data).decode()


def unescape(line):
    return re.sub(rb"\\x(..)", lambda found: bytes([int(found[1], 16)]), line)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_for(seconds, command, **options):
    """The CPU time that it had, and whether it ended well. libFuzzer itself counts wall time."""
    used = 0
    with subprocess.Popen(command, **options) as fuzzer:
        try:
            while fuzzer.poll() is None and (used := cpu_seconds(fuzzer.pid)) < seconds:
                time.sleep(0.5)
        finally:
            fuzzer.send_signal(signal.SIGUSR1)
    return used, fuzzer.returncode == 0


def fuzz(options, name, seconds):
    """Its seconds and its number of inputs, or None if it failed."""
    found = options.program.parent / "found" / name
    found.mkdir(parents=True, exist_ok=True)
    for number, line in enumerate((CORPUS / name).read_bytes().splitlines()):
        (found / f"seed-{number}").write_bytes(unescape(line))
    failure, log = found.with_suffix(".failure"), found.with_suffix(".log")
    failure.unlink(missing_ok=True)
    command = [options.program, found, f"-timeout={options.timeout}", "-rss_limit_mb=2048"]
    command += ["-max_len=4096", "-entropic_scale_per_exec_time=1", "-report_slow_units=9999"]
    command += ["-print_final_stats=1", "-close_fd_mask=3", f"-exact_artifact_path={failure}"]
    with log.open("w") as output:
        environment = {"ASAN_OPTIONS": ASAN_OPTIONS, **os.environ, "FUZZ_TARGET": name}
        used, ended_well = run_for(seconds, command, env=environment, stderr=output)
    inputs = re.search(r"executed_units: (\d+)", log.read_text(errors="replace"))
    if ended_well and inputs:
        return int(used), int(inputs[1])
    print(f"{name}: FAILED; see {log}", flush=True)
    if failure.exists():
        print(escape(failure.read_bytes()), flush=True)
    return None


def read_tally(path):
    rows = map(str.split, path.read_text().splitlines()) if path and path.exists() else []
    return {name: (int(seconds), int(inputs)) for name, seconds, _, inputs, _ in rows}


def describe(name, seconds, inputs):
    return f"{name} {seconds} seconds, {inputs} inputs\n"


def write_tally(path, tally):
    """Whole or not at all, since a run may be stopped at any moment."""
    draft = path.with_suffix(".new")
    draft.write_text("".join(describe(name, *tally[name]) for name in sorted(tally)))
    draft.replace(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda path: Path(path).resolve())
    parser.add_argument("seconds", type=int)
    parser.add_argument("targets", nargs="*", default=sorted(p.name for p in CORPUS.iterdir()))
    parser.add_argument("--tally", type=Path, help="keep count in this file, and resume from it")
    parser.add_argument("--timeout", type=int, default=20, help="for one input, in wall time")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the fuzzer is stopped too
    tally = dict.fromkeys(options.targets, (0, 0)) | read_tally(options.tally)
    sound = list(options.targets)
    while due := [name for name in sound if tally[name][0] < options.seconds]:
        name = min(due, key=lambda name: tally[name][0])
        seconds, inputs = tally[name]
        piece = fuzz(options, name, min(PIECE_SECONDS, options.seconds - seconds))
        if not piece:
            sound.remove(name)
            continue
        tally[name] = seconds + piece[0], inputs + piece[1]
        print(describe(name, *tally[name]), end="", flush=True)
        if options.tally:
            write_tally(options.tally, tally)
    return len(sound) < len(options.targets)


if __name__ == "__main__":
    sys.exit(main())
