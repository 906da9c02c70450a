"""Time ratios from one run: pip install -e '.[benchmark]' && python -m tests.benchmarks.speed [TABLE…]

The tables are `peers` (the default), `shapes` and `commands`. All of the data is made up, in a temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.inputs import SHAPES, STUDY_SIZES

BIN = Path(sys.executable).parent
ROUNDS = 5
TIMED = "seconds:"
READ = 'import pandas; runs = pandas.read_csv("million.csv")'
SCORIO = """
for system, rows in runs.groupby("system"):
    results = rows.pivot(index="task", columns="attempt", values="passed").to_numpy()
    eval.pass_at_k_ci(results, 1), eval.pass_at_k_ci(results, 4), eval.bayes(results)
"""
ERRORBARS = (
    "compare million.csv --question-col task --model-col system --score-col passed --sample-col attempt"
)


def ours(words):
    return [BIN / "worksheet", *words.split()]


def python(code):
    return [sys.executable, "-c", code]


def in_process(code, setup="import worksheet"):
    """A process that prints how long `code` takes the second time, when all that it needs is loaded."""
    return python(
        f"import timeit; print({TIMED!r}, timeit.repeat({code!r}, {setup!r}, repeat=2, number=1)[1])"
    )


def bare_read(name):
    return python(f"import pandas; pandas.read_csv({name!r})")


def inspect_read(name):
    return python(f"from inspect_ai.log import read_eval_log; read_eval_log({name!r})")


PANDAS = python("import pandas")
WEASYPRINT = python("import weasyprint; weasyprint.HTML(string='a').write_pdf()")
ONE_ROW = ours("compute one-row.json")
MILLION = ours("compute million.yaml")
PEERS = [
    ("A million attempts, four arms", MILLION, "scorio", python(f"from scorio import eval; {READ}{SCORIO}")),
    ("The same", MILLION, "errorbars", [BIN / "errorbars", *ERRORBARS.split()]),
    (
        "`evaluate` on that DataFrame, in a running Python",
        in_process("worksheet.evaluate('million.yaml', runs)", f"import worksheet; {READ}"),
        "scorio",
        in_process(SCORIO, f"from scorio import eval; {READ}"),
    ),
    (
        "Scores, tokens, a time limit, best 4 of 8",
        ours("compute rich.yaml"),
        "`read_csv`",
        bare_read("rich.csv"),
    ),
    ("Ten million attempts", ours("compute ten-million.yaml"), "one million", MILLION),
    ("400 tasks, three arms", ours("compute support-replies/worksheet.yaml"), "`import pandas`", PANDAS),
    ("`--help`", ours("--help"), "`import pandas`", PANDAS),
    ("A schema error", ours("compute misspelt.yaml"), "`import pandas`", PANDAS),
    (
        "A PDF",
        ours("render support-replies/worksheet.yaml -o page.pdf"),
        "one line in WeasyPrint",
        WEASYPRINT,
    ),
    (
        "A million spans of OTLP",
        ours("compute otlp-200000.yaml"),
        "`json.loads` on each line",
        python("import json\nfor line in open('otlp-200000.jsonl', 'rb'): json.loads(line)"),
    ),
    (
        "An Inspect log of 10,000 samples",
        ours("compute 10000.eval"),
        "`read_eval_log`",
        inspect_read("10000.eval"),
    ),
    ("8,000 JSON rows with keys of their own", ours("compute own-keys.json"), "one row", ONE_ROW),
    ("Majority of 500, from 30 tasks × 1,000", ours("compute votes.yaml"), "one row", ONE_ROW),
]
OTHER_SHAPES = [
    *(
        (about, ours(f"compute {name}.yaml"), "`read_csv`", bare_read(f"{name}.csv"))
        for name, about in SHAPES.items()
    ),
    *(
        (f"`{rule}`, 4 of 8", ours(f"compute {rule}.yaml"), "`read_csv`", bare_read("rich.csv"))
        for rule in ("fastest", "first-accepted", "until-pass", "majority")
    ),
    *(
        (f"As {suffix}", ours(f"compute million{suffix}"), "the same as CSV", ours("compute million.csv"))
        for suffix in (".csv.gz", ".jsonl", ".parquet")
    ),
    (
        "A sweep of 1,000 sizes on 500 tasks",
        ours("sweep deep.yaml x-100-100"),
        "`compute`",
        ours("compute deep.yaml"),
    ),
]
# Each job as a command and as a call. `{0}` is a study's name. The page comes before the jobs that read it.
JOBS = [
    ("compute {0}.yaml", "evaluate('{0}.yaml')"),
    ("compare {0}.yaml", "compare('{0}.yaml')"),
    ("plan {0}.yaml", "plan('{0}.yaml')"),
    ("audit {0}.yaml -o sample.xlsx --force", "audit('{0}.yaml', 'sample.xlsx', force=True)"),
    ("sweep {0}.yaml best", "sweep('{0}.yaml', 'best')"),
    ("search {0}.yaml", "search('{0}.yaml')"),
    ("render {0}.yaml -o {0}.pdf", "render('{0}.yaml', '{0}.pdf')"),
    ("render {0}.yaml -o {0}.html", "render('{0}.yaml', '{0}.html')"),
    ("render {0}.yaml -o {0}.xlsx", "render('{0}.yaml', '{0}.xlsx')"),
    ("verify {0}.pdf {0}.yaml", "verify('{0}.pdf', '{0}.yaml')"),
    ("recheck {0}.pdf {0}.csv --worksheet {0}.yaml", "recheck('{0}.pdf', '{0}.csv', worksheet='{0}.yaml')"),
    ("import {0}.csv -o imported.csv --force", "import_runs('{0}.csv', 'imported.csv', force=True)"),
]


def run(command):
    """Seconds and peak megabytes."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    assert not status or "misspelt.yaml" in command, printed
    if printed.startswith(TIMED):
        seconds = float(printed.removeprefix(TIMED))
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|")


def print_ratios(rows):
    print_header("Work", "Time", "Memory", "Against", "Its time", "Ours ÷ theirs")
    for work, command, peer, theirs in rows:
        rounds = [(*run(command), run(theirs)[0]) for _ in range(ROUNDS)]
        seconds, memory, reference = map(median, zip(*rounds, strict=True))
        print_row(
            work,
            f"{seconds:.2f} s",
            f"{memory:,.0f} MB",
            peer,
            f"{reference:.2f} s",
            f"{seconds / reference:.2f}",
        )


def print_jobs():
    print_header(
        "Job", *(f"{way}, {tasks:,} tasks" for way in ("Command", "Python") for tasks in STUDY_SIZES)
    )
    studies = [f"study-{tasks}" for tasks in STUDY_SIZES]
    for words, call in JOBS:
        commands = [ours(words.format(study)) for study in studies]
        commands += [in_process("worksheet." + call.format(study)) for study in studies]
        times = [median(run(command)[0] for _ in range(3)) for command in commands]
        print_row(f"`{words.format('study')}`", *(f"{seconds:.2f} s" for seconds in times))


TABLES = {
    "peers": partial(print_ratios, PEERS),
    "shapes": partial(print_ratios, OTHER_SHAPES),
    "commands": print_jobs,
}


def main(tables):
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, because a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, "-m", "tests.benchmarks.inputs", folder, *tables], check=True)
        with chdir(folder):
            for table in tables:
                TABLES[table]()


if __name__ == "__main__":
    main(sys.argv[1:] or ["peers"])
