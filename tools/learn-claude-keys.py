#!/usr/bin/env python3
"""Rewrites data/claude-code-keys.toml from the builds that `tools/with-shells --hosts` installed.

A build describes its settings to the model on `/update-config`, which gives the keys and their
types. That does not say which wrong values it forgives, so it is then given a value of each JSON
type at each key, and asked for the errors in its settings. No build gets an account, the network
or your environment.
"""

import http.server
import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

# A build may describe a key by any JSON value.
Json = Any

HEADER = """\
# The values that Claude Code takes at each key of its settings. Any other voids the whole file.
# A key is left out if the builds forgive every value there. src/agent/schema.rs has the notation.
# tools/learn-claude-keys.py writes this file, and src/agent/settings/claude_keys.rs tests it.
"""
SAMPLES: dict[str, Json] = {
    "null": None, "boolean": True, "string": "zz", "number": -1.5, "list": [], "object": {},
    "empty": "",
}  # fmt: skip
# Texts from which one fits each pattern of the builds.
TEXTS = ["zz", "https://example.com/", "/zz", "./zz", "a" * 40, "a" * 64, "22:00", "custom:z"]
# Other names of two keys. src/agent/settings/claude_keys.rs reads them as those keys.
ALIASES = ["additionalMarketplaces", "allowedMarketplaces"]
STREAM = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
QUESTION = {"type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"}}

Node = dict[str, Json]


def fields(**properties: Node) -> Node:
    return {"type": "object", "properties": properties}


BOOLEAN: Node = {"type": "boolean"}
COUNT: Node = {"type": "integer", "exclusiveMinimum": 0}
TIME: Node = {"type": "string", "pattern": r"^([01]?\d|2[0-3]):[0-5]\d$"}
REMINDERS = ["off", "infinite", "fixed", "countdown", "padded-countdown"]
# Keys that the builds check and do not describe.
UNDESCRIBED: dict[str, Node] = {
    "awaySummaryEnabled": BOOLEAN,
    "breakReminder": fields(
        enabled=BOOLEAN,
        intervalMinutes=COUNT,
        breakThresholdMinutes=COUNT,
        message={"type": "string"},
    ),
    "doneMeansMerged": BOOLEAN,
    "quietHours": fields(enabled=BOOLEAN, start=TIME, end=TIME),
    "remoteTools": fields(allowUnattendedServing=BOOLEAN),
    "skipWorkflowUsageWarning": BOOLEAN,
    "totalTokensReminder": {"type": "string", "enum": REMINDERS},
    "totalTokensReminderAfterUserTurn": BOOLEAN,
    "totalTokensReminderBudget": COUNT,
}


class Key(NamedTuple):
    path: str
    node: Node
    required: bool
    # Each object or list on the way to it, with the step that is taken from there.
    route: tuple[tuple[Node, str], ...]


class Model(http.server.BaseHTTPRequestHandler):
    """Keeps what it is told, and answers nothing."""

    prompts: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        for block in (message["content"] for message in body["messages"]):
            self.prompts.extend([block] if isinstance(block, str) else [p["text"] for p in block])
        self.send_error(400)

    def log_message(self, *_: Json) -> None:
        pass


SERVER = http.server.HTTPServer(("127.0.0.1", 0), Model)


def run(build: Path, args: list[str], settings: Json, stdin: str = "") -> str:
    with tempfile.TemporaryDirectory() as home:
        project = Path(home, "project")
        (project / ".claude").mkdir(parents=True)
        (project / ".claude/settings.json").write_text(json.dumps(settings))
        env = {
            "PATH": "/usr/bin:/bin",
            "HOME": home,
            "TMPDIR": home,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{SERVER.server_port}",
            "ANTHROPIC_API_KEY": "placeholder",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        done = subprocess.run(
            [build, *args], cwd=project, env=env, input=stdin, capture_output=True, text=True, check=False
        )
        return done.stdout


def described(build: Path) -> Node:
    Model.prompts.clear()
    run(build, ["-p", "/update-config keys"], {})
    text = "".join(Model.prompts).split("Full Settings JSON Schema")[1]
    root: Node = json.JSONDecoder().raw_decode(text[text.index("{") :])[0]
    root["properties"].update(UNDESCRIBED)
    for alias in ALIASES:
        del root["properties"][alias]
    # Hooks have rules of their own, in data/agents/claude-code.toml.
    del root["properties"]["hooks"]
    return root


def choices(node: Node) -> list[Node]:
    inner = node.get("anyOf") or node.get("oneOf")
    if inner:
        return [choice for own in inner for choice in choices(own)]
    return [] if "not" in node else [node]


def keys(key: Key) -> Iterator[Key]:
    objects = [own for own in choices(key.node) if own.get("type") == "object"]
    for node in choices(key.node):
        path = key.path
        steps = dict(node.get("properties", {}))
        if len(objects) > 1 and node in objects:
            tag = next((name for name, own in steps.items() if "const" in own), None)
            if tag is None:
                continue
            path += f"{{{tag}={steps.pop(tag)['const']}}}"
            if node is objects[0]:
                tags = [own["properties"][tag].get("const") for own in objects]
                kind = {"type": "string", "enum": tags} if all(tags) else {"type": "string"}
                yield Key(f"{key.path}.{tag}", kind, True, (*key.route, (node, tag)))
        steps |= {"*": node.get("additionalProperties"), "[]": node.get("items")}
        for step, inner in steps.items():
            if inner:
                name = f"{path}[]" if step == "[]" else f"{path}.{step}".lstrip(".")
                child = Key(name, inner, step in node.get("required", []), (*key.route, (node, step)))
                yield child
                yield from keys(child)


def valid(node: Node) -> Json:
    node = choices(node)[0]
    if "const" in node or "enum" in node:
        return node.get("enum", [node.get("const")])[0]
    match node.get("type"):
        case "object":
            return {name: valid(node["properties"][name]) for name in node.get("required", [])}
        case "array":
            return [valid(node["items"])] * node.get("minItems", 0)
        case "string":
            pattern = "^https:" if node.get("format") else node.get("pattern", "")
            return next(text for text in TEXTS if re.search(pattern, text))
        case "number" | "integer":
            return max(node.get("minimum", 1), 1)
    return True


def put(settings: Json, key: Key, value: Json) -> str:
    """Gives the place as an error names it. Each key gets list items and free names of its own."""
    at, place = settings, []
    for index, (_, step) in enumerate(key.route):
        is_last = index + 1 == len(key.route)
        inner = json.loads(json.dumps(value)) if is_last else valid(key.route[index + 1][0])
        name: Json = {"[]": len(at), "*": f"k{len(at)}"}.get(step, step)
        if step == "[]":
            at.append(inner)
        elif is_last or type(at.get(name)) is not type(inner):
            at[name] = inner
        elif isinstance(inner, dict) and {"*", "[]"} & {own for _, own in key.route[:index]}:
            at[name] |= inner
        at = at[name]
        place.append(str(name))
    return ".".join(place)


def refused(build: Path, tried: list[Key], value: Json) -> Iterator[str]:
    settings: Node = {}
    places = {key.path: put(settings, key, value) for key in tried}
    answer = json.loads(run(build, STREAM, settings, json.dumps(QUESTION) + "\n").splitlines()[0])
    fatal = [error["path"] for error in answer["response"]["response"].get("errors", [])]
    for path, place in places.items():
        if any(f"{place}.".startswith(f"{at}.") or at.startswith(f"{place}.") for at in fatal):
            yield path


def kind(node: Node) -> Iterator[str]:
    name = node.get("type")
    if name in ("number", "integer"):
        signs = {"exclusiveMinimum": [">"], "minimum": [">="], "maximum": ["<="], "const": [">=", "<="]}
        bounds = [(sign, node[own]) for own in signs if own in node for sign in signs[own]]
        yield name + "".join(f" {sign}{bound}" for sign, bound in bounds if abs(bound) < 1e15)
    elif "const" in node or "enum" in node:
        yield from (f"'{word}'" for word in node.get("enum", [node.get("const")]))
    elif "pattern" in node:
        yield f"/{node['pattern']}/"
    elif node.get("format") == "uri":
        yield "url"
    elif node.get("minLength") or node.get("minItems"):
        yield "filled string" if name == "string" else "filled list"
    else:
        yield "list" if name == "array" else str(name)


def batch(key: Key) -> tuple[int, bool]:
    """Keys that can be tried together. Beside a wrong `deny`, a build does not read an `allow`."""
    return len(key.route), bool(re.match(r"sandbox.*\.(den|ask)", key.path))


def learn(build: Path) -> dict[str, str]:
    found = list(keys(Key("", described(build), False, ())))
    batches = [[key for key in found if batch(key) == own] for own in set(map(batch, found))]
    refusals = {
        name: {path for own in batches for path in refused(build, own, value)}
        for name, value in SAMPLES.items()
    }
    table = {}
    for key in found:
        taken = [name for name in SAMPLES if key.path not in refusals[name]]
        if len(taken) == len(SAMPLES):
            continue
        kinds = [own for node in choices(key.node) for own in kind(node)]
        if key.path == "permissions.defaultMode":
            kinds.append("'manual'")
        if "string" in kinds:
            kinds = [own for own in kinds if own[0] not in "'/"]
        is_pattern = any(own[0] == "/" or own == "filled string" for own in kinds)
        names = {"string": "string" if "empty" in taken else "filled string"}
        left_out = {"empty", "string"} if is_pattern else {"empty"}
        kinds += [names.get(name, name) for name in taken if name not in left_out]
        kinds = sorted(dict.fromkeys(kinds), key=lambda own: own[0] == "/")
        table[key.path] = "|".join(kinds) + "!" * (key.required and "null" not in taken)
    return table


def main() -> None:
    threading.Thread(target=SERVER.serve_forever, daemon=True).start()
    builds = sorted(Path(os.environ["EXITPROOF_HOSTS"]).iterdir())
    tables = [learn(build / "claude") for build in builds]
    sections: dict[str, dict[str, str]] = {"*": {}}
    for path, kinds in sorted({row for table in tables for row in table.items()}):
        seen = [index for index, table in enumerate(tables) if table.get(path) == kinds]
        # Between two builds, the stricter reading is the safe one.
        after = [f">{builds[seen[0] - 1].name}"] if seen[0] > 0 else []
        before = [f"<{builds[seen[-1] + 1].name}"] if seen[-1] + 1 < len(builds) else []
        sections.setdefault(", ".join(after + before) or "*", {})[path] = kinds
    text = HEADER
    for versions, table in sorted(sections.items()):
        text += f'\n["{versions}"]\n'
        for path, kinds in table.items():
            text += f"{path if path.isalnum() else json.dumps(path)} = {json.dumps(kinds)}\n"
    Path(__file__).parent.with_name("data").joinpath("claude-code-keys.toml").write_text(text)


if __name__ == "__main__":
    main()
