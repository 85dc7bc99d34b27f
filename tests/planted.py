#!/usr/bin/env python3
"""Shows that the fault simulation can fail: plants each bug, one at a time, and sees it caught.

usage: tests/planted.py [BUILD FOLDER [WORD]]

A changed copy of the file is linked ahead of the real one, so the tree is left alone. With WORD,
only the bugs whose names have it are planted.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"
MOST_SEEDS = 15000

# Its name, its file, the text that is right, and the text that is wrong.
BUGS = [
    (
        "Replies and orders leave before their batch is stored",
        "server/engine.c",
        "        engine->is_writing = true;\n",
        "        engine->is_writing = true;\n"
        "        if (!open->batch.wanted.count) letters_send(&open->letters, &engine->driver);\n",
    ),
    (
        "A receipt is kept only in memory, once a server has issued a few",
        "core/receipts.c",
        "    core_save(core, RECORD_RECEIPT, &lent);",
        "    if (lent.number < 8) core_save(core, RECORD_RECEIPT, &lent);",
    ),
    (
        "A node that has rebooted is sent its runs again",
        "core/reports.c",
        "else if (memory_lost)",
        "else if (memory_lost && !job->job.rerunnable)",
    ),
    (
        "An agent takes a lost shepherd's part for one that never started",
        "agent/ledger.c",
        "    if (finding == FOUND_UNSTARTED)\n",
        "    if (finding == FOUND_UNSTARTED || finding == FOUND_ABANDONED)\n",
    ),
    (
        "A claim starts once its victim is told to suspend, not once it has",
        "core/claim.c",
        "!evicts && yielding->obeyed >= victim->method",
        "!evicts && yielding->restraint >= victim->method",
    ),
    (
        "A run that is deleted by force frees its node before clean-up",
        "core/run.c",
        "if (node->link && !job->job.run.hooks.vetting)\n"
        "        run_kill_stray(core, node, job->job.id, job->job.run.number);\n    else\n",
        "if (node->link && !job->job.run.hooks.vetting)\n"
        "        run_kill_stray(core, node, job->job.id, job->job.run.number);\n",
    ),
    (
        "A limit lets one more through",
        "sched/budget.c",
        "need > level_room(&limit->level, ask->end);",
        "need > level_room(&limit->level, ask->end) + 1;",
    ),
    (
        "A claim is started though its wait has carried it into maintenance",
        "core/claim.c",
        "has_drifted(core, job) ||",
        "(has_drifted(core, job) && settings->closing) ||",
    ),
    (
        "A shepherd does not repeat its answers to a new agent",
        "agent/watch.c",
        "if (has_answers(&self->status))",
        "if (has_answers(&self->status) && !self->status.prepared)",
    ),
    (
        "A lowered victim is never restored",
        "agent/yield.c",
        "    bool ok = begin_owed_checkpoint(self, &err) && enforce(self, method, &err);",
        "    bool ok = begin_owed_checkpoint(self, &err) &&\n"
        "              (yield->held == METHOD_LOWER || enforce(self, method, &err));",
    ),
    (
        "A signal is sent but not saved",
        "core/signal.c",
        "    job_changed(call->core, job);\n",
        "",
    ),
]


def commands_of(build: Path) -> list[str]:
    listing = ["ninja", "-t", "commands", "fault_sim"]
    return subprocess.check_output(listing, cwd=build, text=True).splitlines()


def retarget(command: str, output: Path) -> list[str]:
    """The command's words, writing nothing but `output`."""
    words = shlex.split(command.removeprefix(": && ").split(" && ")[0])
    words[words.index("-o") + 1] = str(output)
    if "-MF" in words:
        words[words.index("-MF") + 1] = f"{output}.d"
    return words


def plant(build: Path, folder: Path, file: str, right: str, wrong: str) -> Path:
    text = (SOURCES / file).read_text()
    if text.count(right) != 1:
        sys.exit(f"src/{file} has changed: bring this up to date in {__file__}:\n{right}")
    source, planted, program = folder / "planted.c", folder / "planted.o", folder / "fault_sim"
    source.write_text(text.replace(right, wrong))
    commands = commands_of(build)
    compiling = next(line for line in commands if line.endswith(f"/src/{file}"))
    subprocess.run([*retarget(compiling, planted)[:-1], "-w", source], cwd=build, check=True)
    linker, *rest = retarget(commands[-1], program)
    subprocess.run([linker, planted, *rest], cwd=build, check=True)
    return program


def first_failure(program: Path) -> str | None:
    """The promise that was broken and the seed, as two cells of a table."""
    run = [str(program), "--failures", "1", "1", str(MOST_SEEDS)]
    errors = subprocess.run(run, capture_output=True, text=True, check=False).stderr
    seed = re.search(r"seed (\d+) failed", errors)
    promise = re.search(r"breaks '(\w+)'", errors)
    return seed and f"{promise[1] if promise else 'a crash'} | {seed[1]}"


def main() -> int:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    missed = 0
    print("| Planted bug | Caught by | Seeds |\n|---|---|---|")
    for name, *change in BUGS:
        if sys.argv[2:] and sys.argv[2] not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            caught = first_failure(plant(build, Path(folder), *change))
        missed += not caught
        print(f"| {name} | {caught or f'NOTHING | {MOST_SEEDS}'} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
