"""The benchmark behind tools/bench. Contenders take turns, and each figure is a median."""

import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXITPROOF = ROOT / "target/release/exitproof"
JOBS = os.cpu_count() or 1
PWSH = "pwsh -NoProfile -NonInteractive -Command"


def run(command: str) -> float:
    """Seconds that `command` takes. It must succeed, so a wrong result is never timed."""
    start = time.perf_counter()
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def race(title: str, commands: dict[str, str], rounds: int) -> None:
    """Prints each command's time, and its ratio to the first one's in the same round."""
    times = [[run(command) for command in commands.values()] for _ in range(rounds)]
    print(f"\n{title}")
    for column, name in enumerate(commands):
        seconds = statistics.median(row[column] for row in times)
        ratio = statistics.median(row[column] / row[0] for row in times)
        print(f"  {name:32}{seconds:9.3f} s {ratio:8.2f}x", flush=True)


def bare(name: str, launch: str, texts: list[str]) -> str:
    """The floor: the same commands, started by xargs, with nothing checked."""
    Path(name).write_text("\0".join(texts))
    # xargs gives 123 when a command fails, as most here are meant to.
    return f"xargs -0 -n1 -P{JOBS} {launch} <{name} 2>/dev/null || [ $? = 123 ]"


def matrix(name: str, shell: str, cells: list[tuple[str, int]]) -> str:
    case = '[[case]]\nid = "case-{}"\nshells = ["{}"]\nrun = {}\nexpect = {}\n\n'
    cases = (case.format(n, shell, json.dumps(text), code) for n, (text, code) in enumerate(cells))
    Path(name).write_text("".join(cases))
    return f"exitproof --matrix {name}"


def bash_cells(count: int) -> list[tuple[str, int]]:
    return [(f"exitwith {n % 100}", n % 100) for n in range(count)]


def embedded(path: str) -> tuple[str, str]:
    """`cargo test` and a library program on the matrix at `path`, from a crate of their own."""
    crate = Path("embed")
    if not crate.exists():
        shutil.copytree(ROOT / "examples/embed", crate, ignore=shutil.ignore_patterns("target"))
        shutil.copy(ROOT / "Cargo.lock", crate)
        manifest = (crate / "Cargo.toml").read_text().replace("../..", str(ROOT))
        (crate / "Cargo.toml").write_text(manifest.replace("dev-dependencies", "dependencies"))
        (crate / "src").mkdir()
        (crate / "src/main.rs").write_text(
            "fn main() -> std::process::ExitCode { exitproof::serve_probe();"
            "exitproof::Run::new().start().unwrap().conclusion().into() }"
        )
    shutil.copy(path, crate / "matrix.toml")
    target = ROOT / "target/bench"
    cargo = f"cd embed && CARGO_TARGET_DIR={shlex.quote(str(target))} cargo"
    for command in ["test -q --no-run", "test -q --no-run --release", "build -q --release"]:
        run(f"{cargo} {command} 2>/dev/null")
    return f"{cargo} test -q --test matrix", f"cd embed && {shlex.quote(str(target))}/release/embed"


def peers() -> None:
    cells = bash_cells(1000)
    own = matrix("bash.toml", "bash", cells)
    cargo_test, library = embedded("bash.toml")
    calls = [(n, f"bash -c '{text}'", code) for n, (text, code) in enumerate(cells)]
    Path("a.test").write_text("".join(f"$ {call}\n>= {code}\n\n" for _, call, code in calls))
    Path("a.t").write_text("".join(f"  $ {c}\n" + f"  [{code}]\n" * (code > 0) for _, c, code in calls))
    tests = (f'@test "{n}" {{\n  run {call}\n  [ "$status" = {code} ]\n}}\n' for n, call, code in calls)
    Path("a.bats").write_text("".join(tests))
    floor = bare("bash.list", "bash -c", [text for text, _ in cells])
    race("1,000 bash cells", {"bare": floor, "exitproof": own, "library": library}, 9)
    interfaces = {"exitproof": own, "cargo test": cargo_test, "cargo test --release": f"{cargo_test} --release"}
    race("The same, by interface", interfaces, 25)
    many = matrix("many.toml", "bash", bash_cells(10_000))
    race("10,000 cells", {"exitproof": many, "cargo test": embedded("many.toml")[0]}, 2)
    others = {"shelltest": "shelltest a.test", "shelltest -j": f"shelltest -j{JOBS} a.test"}
    race("The same, by peer", {"exitproof": own, **others, "cram": "cram3 -q a.t", "bats": "bats a.bats"}, 2)


def pwsh() -> None:
    cells = [(f"{text}; exit $LASTEXITCODE", code) for text, code in bash_cells(40)]
    own = matrix("pwsh.toml", "pwsh", cells)
    floor = bare("pwsh.list", PWSH, [text for text, _ in cells])
    race("40 pwsh cells", {"bare": floor, "exitproof": own, "cargo test": embedded("pwsh.toml")[0]}, 5)


def start() -> None:
    one = matrix("one.toml", "bash", bash_cells(1))
    builtin = "exitproof --exact own-exit --shell bash --via command"
    race("One bash cell", {"bare": "bash -c 'exitwith 0'", "own matrix": one, "catalogue": builtin}, 50)


def scale() -> None:
    print("\nScale")
    for count in [1000, 10_000, 100_000]:
        seconds = run(f"/usr/bin/time -f %M -o peak {matrix('scale.toml', 'bash', bash_cells(count))}")
        peak = int(Path("peak").read_text()) * 1024 / 1e6
        print(f"  {count:7,} cells {seconds:8.2f} s {seconds / count * 1000:6.2f} ms each {peak:5.0f} MB", flush=True)


def reports() -> None:
    own = matrix("large.toml", "bash", [("exit 2", 2)] * 10_000)
    run(f"{own} --format json >large.json && cp large.json large-again.json")
    commands = {
        "report, Markdown": "exitproof report large.json",
        "report, HTML": "exitproof report large.json --format html",
        "diff": "exitproof diff large.json large-again.json",
    }
    race("10,000 cells", commands, 5)
    small = matrix("small.toml", "bash", [("exit 2", 2)] * 10)
    run(f"{small} --format json >small.json && cp small.json small-again.json")
    commands = {name: command.replace("large", "small") for name, command in commands.items()}
    commands["record"] = "exitproof record --matrix small.toml --out small 2>/dev/null"
    commands["bless"] = "exitproof bless --matrix small.toml"
    commands["explain"] = "exitproof explain program-exits-2"
    commands["shells --shell bash"] = "exitproof shells --shell bash"
    race("10 cells", {"run": small, **commands}, 20)
    matrix("wrong.toml", "bash", [("exit 2", 1)] * 10_000)
    bless = "cp wrong.toml blessed.toml && exitproof bless --matrix blessed.toml"
    record = "exitproof record --matrix large.toml --out large 2>/dev/null"
    race("10,000 cells, each of them run", {"run": own, "record": record, "bless": bless}, 1)


def catalogue() -> None:
    """The cells that xargs can start too: by `command`, needing no files, ending below 126."""
    record = json.loads(subprocess.check_output(["exitproof", "--via", "command", "--format", "json"]))
    cases = {case["id"]: case for case in record["cases"]}
    launches = {"pwsh": PWSH, "busybox": "busybox sh -c", "zsh": "zsh -f -c", "tcsh": "tcsh -f -c"}
    launches |= {"fish": "fish --no-config -c", "nu": "nu --no-config-file -c"}
    floors, entries = [], []
    for shell in record["shells"]:
        name, texts = shell["name"], []
        for cell in record["cells"]:
            case = cases[cell["case"]]
            run_texts = dict(case["run"])
            text = run_texts.get(name) or run_texts.get(shell["dialect"], "")
            alone = "files" not in case and not any(word in text for word in ["scripts/", "EXITPROOF_", "setsid"])
            if cell["shell"] == name and alone and cell["code"] in range(126):
                texts.append(text)
                entries.append(
                    f'[[case]]\nid = "{name}-{cell["case"]}"\nshells = "{name}"\nrun = {json.dumps(text)}\n'
                    f'probe = {json.dumps("ran" in cell)}\n'
                    f'expect = [{{ code = {cell["code"]}, why = "The catalogue says why." }}]\n'
                )
        floors.append(bare(f"{name}.list", launches.get(name, f"{name} -c"), texts))
    Path("catalogue.toml").write_text("".join(entries))
    own = "exitproof --matrix catalogue.toml"
    race(f"{len(entries)} cells of the catalogue", {"bare": "; ".join(floors), "exitproof": own}, 3)


def hook() -> None:
    Path("guard.sh").write_text("grep -q 'rm -rf' || exit 0\necho refused >&2\nexit 2\n")
    command = "sh guard.sh"
    commands = {"bare": f"echo 'rm -rf /' | sh -c '{command}' 2>/dev/null; [ $? = 2 ]"}
    check = f"HOME={shlex.quote(os.getcwd())}/home exitproof hook --tool shell --input 'command=rm -rf /' --expect block"
    agents = [
        ("claude-code", ".claude/settings.json", "PreToolUse"),
        ("codex", ".codex/hooks.json", "PreToolUse"),
        ("gemini-cli", ".gemini/settings.json", "BeforeTool"),
        ("copilot-cli", ".github/hooks/guard.json", "preToolUse"),
        ("qwen-code", ".qwen/settings.json", "PreToolUse"),
    ]
    Path("project").mkdir()
    shutil.copy("guard.sh", "project")
    for agent, name, event in agents:
        path = Path("project", name)
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}))
        commands[agent] = f"cd project && {check} --host {agent}"
    race("One hook", {**commands, "all five": f"cd project && {check}"}, 20)
    race("Its drills", {"claude-code": f"{commands['claude-code']} --drill || [ $? = 1 ]"}, 3)


def workflows(name: str, url: str) -> Path:
    """A repository that has only the workflows of `name`, taken from BENCH_CLONES or else from `url`."""
    clone = Path(os.environ.get("BENCH_CLONES", ROOT / ".tools/clones"), name)
    if not clone.exists():
        subprocess.run(["git", "clone", "--quiet", "--depth=1", url, clone], check=True)
    shutil.copytree(clone / ".github/workflows", f"{name}/.github/workflows", ignore=shutil.ignore_patterns("*.*[!l]"))
    subprocess.run(["git", "init", "--quiet", name], check=True)
    return Path(name)


def audit() -> None:
    # Without pwsh on PATH, only the POSIX steps are judged. Both contenders exit 1 on their findings.
    own = f"PATH=/usr/bin:/bin {shlex.quote(str(EXITPROOF))} audit --format json 2>/dev/null | grep -q '\"calls\"'"
    linters = shlex.quote(str(ROOT / ".tools/peers-1/bin"))
    peer = f"{linters}/actionlint -shellcheck {linters}/shellcheck -pyflakes= || [ $? = 1 ]"
    for name, owner in [("curl", "curl"), ("uv", "astral-sh")]:
        folder = workflows(name, f"https://github.com/{owner}/{name}")
        commands = {"actionlint, shellcheck": f"cd {folder} && ({peer})", "exitproof audit": f"cd {folder} && {own}"}
        race(f"The POSIX steps of {name}'s workflows", commands, 5)

    print("\nuv's workflows, copied")
    for copies in [1, 10]:
        for path in list(Path("uv/.github/workflows").glob("*.yml")):
            for copy in range(1, copies):
                shutil.copy(path, path.with_stem(f"{path.stem}-{copy}"))
        seconds = run(f"cd uv && /usr/bin/time -q -f %M -o ../peak env {own}")
        print(f"  {copies:2} times {seconds:8.2f} s {int(Path('peak').read_text()) * 1024 / 1e6:5.0f} MB", flush=True)

    print("\nOne long script")
    scripts = {"independent": ("set -e", "build | tee log", ""), "dependent": ("f=0", "build || f=1", "exit $f")}
    for name, (first, line, last) in scripts.items():
        for calls in [300, 3000]:
            Path("long.sh").write_text("\n".join(["#!/bin/bash", first, *[line] * calls, last]))
            seconds = run("/usr/bin/time -q -f %M -o peak exitproof audit long.sh 2>&1 || [ $? -le 2 ]")
            peak = int(Path("peak").read_text()) * 1024 / 1e6
            print(f"  {calls:5,} {name:11} lines {seconds:8.2f} s {peak:5.0f} MB", flush=True)

    steps = "".join(f"      - run: {'build; ' * calls}check\n" for calls in range(4))
    Path("ci.yml").write_text(f"on: push\njobs:\n  test:\n    runs-on: windows-latest\n    steps:\n{steps}")
    own = "exitproof audit ci.yml || [ $? = 1 ]"
    # On one core no trial is run ahead, so only the starts that are needed count.
    run(f"taskset -c {min(os.sched_getaffinity(0))} strace -f -qq --seccomp-bpf -e trace=execve -o starts {own}")
    starts = len(re.findall(r'execve\("[^"]*/pwsh"', Path("starts").read_text()))
    # A step's start also has the runner's last line, which loads a module.
    relay = r"if (Test-Path -LiteralPath variable:\LASTEXITCODE) { exit $LASTEXITCODE }"
    floor = bare("starts.list", PWSH, [f"exitwith 0; {relay}"] * starts)
    race(f"Four PowerShell steps, which take {starts} starts", {"bare": floor, "exitproof audit": own}, 3)


def try_command() -> None:
    commands = {"bare": "bash -ec 'exitwith 1 | cat'"}
    for lines in [1, 100]:
        text = shlex.quote("check | cat\n" * lines)
        options = "--stub check=1 --shell bash --via github-actions --expect 1"
        commands[f"try, {lines} lossy lines"] = f"exitproof try {text} {options} || [ $? = 1 ]"
    race("One bash step", commands, 3)


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        part.__name__.removesuffix("_command"): part
        for part in [peers, pwsh, start, scale, reports, catalogue, hook, audit, try_command]
    }
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"unknown part {unknown.pop()}: choose from {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Every contender runs the same probe, and starts pwsh as exitproof does.
        for name in ["exitproof", "exitwith"]:
            Path(name).symlink_to(EXITPROOF)
        os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
        os.environ.update(POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
