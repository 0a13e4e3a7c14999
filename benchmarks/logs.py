"""Other tools' files, as the real tools write them: `python -m benchmarks.logs [--keep DIR]`.

Inspect and lm-evaluation-harness ask a loopback model that also fails and is cut off. Ragas and
DeepEval save a data set. Each file must import with the replies that its own tool reads back.
"""

import argparse
import contextlib
import json
import re
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.speed.contestants import BIN, Inspect, LmEval, Rival, environment
from echo_core.errors import InputError
from echo_orchestrator.exams.qa.reply_file import read_replies

KEEPERS = ("Arden Brill", "Zoë O'Corvin", "Delmar Eskel", "Farrow Galen", "Hollis Imber", "Juno Ki")
QUESTIONS = [
    {"question": f"Who kept lighthouse {n}?", "answer": [name, name.split()[1]]}
    for n, name in enumerate(KEEPERS)
]
PAGES = [f'{name} kept lighthouse {n},\xa0"the old" one.\r\n' for n, name in enumerate(KEEPERS)]
WRONG, CUT_OFF, FAILS = 2, 3, 4
"""What the model does at these lighthouses."""


class Ragas(Rival):
    name, executable = "ragas", "python"
    requirements = ("ragas==0.4.3", "deepeval==4.3.1", "langchain-community<0.4")


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = json.dumps(body.get("messages") or body["prompt"])
        n = int(re.findall(r"lighthouse (\d+)\?", prompt)[-1])
        text = "Ysolde Quay" if n == WRONG else f"It was\n{KEEPERS[n]}"
        if "ANSWER:" in prompt:
            text = f"ANSWER: {'AB'[n == WRONG]}"
        choice = {"index": 0, "finish_reason": "length" if n == CUT_OFF else "stop"}
        text = text[:6] if n == CUT_OFF else None if n == FAILS else text
        choice |= {"message": {"role": "assistant", "content": text}, "text": text}
        reply = {"id": "call", "object": "chat.completion", "created": 0, "model": body["model"]}
        reply |= {"choices": [choice]}
        # The harness gives up a whole run at a refusal, so its failure is a reply without content.
        refuses = n == FAILS and "harness" not in body["model"]
        data = json.dumps({"error": {"message": "No."}} if refuses else reply).encode()
        self.send_response(400 if refuses else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


INSPECT = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import choice, includes
from inspect_ai.solver import generate, multiple_choice

url, rows = sys.argv[1], json.load(open("questions.json"))
shot = [ChatMessageSystem(content="Be brief."), ChatMessageUser(content="Who kept the mill?"),
        ChatMessageAssistant(content="Nobody")]
tasks = {
    "plain": lambda: Task([Sample(r["question"], target=r["answer"], metadata={"x": float("nan")})
                           for r in rows], generate(), scorer=includes(), name="plain", epochs=2),
    "chat": lambda: Task([Sample([*shot, ChatMessageUser(content=r["question"])],
                                 target=r["answer"][0]) for r in rows], generate(), name="chat"),
    "choice": lambda: Task([Sample(r["question"], choices=[r["answer"][0], "Nobody"], target="A")
                            for r in rows], multiple_choice(), scorer=choice(), name="choice"),
}
def run(task, folder, model="alpha", **flags):
    flags = {"fail_on_error": False, "display": "none", "max_retries": 0} | flags
    eval(tasks[task](), model=f"openai-api/bench/{model}", model_base_url=url,
         log_dir=f"inspect/{folder}", **flags)
for task in tasks:
    for kind in ("eval", "json"):
        run(task, f"{task}-{kind}", log_format=kind)
run("plain", "stopped", fail_on_error=True, max_samples=1)
run("chat", "limited", message_limit=1)
for model in ("alpha", "beta"):
    run("plain", "models", model)

said = {}
for found in list_eval_logs("inspect"):
    log = read_eval_log(found, resolve_attachments=True)
    for one in log.samples:
        asked = one.input if isinstance(one.input, str) else one.input[-1].text
        failed = one.error or one.limit or not one.output.choices
        reply = "failed" if failed else one.output.completion
        if not failed and one.output.stop_reason == "max_tokens":
            reply = "truncated"
        right = [score.value == "C" for score in (one.scores or {}).values()]
        label = right[0] if right and reply not in ("failed", "truncated") else None
        gold = [one.target] if isinstance(one.target, str) else one.target
        said.setdefault("inspect/" + found.name.split("/")[-2], []).append(
            [log.eval.model, asked, gold, reply, label])
json.dump(said, open("said.json", "w"))
"""

SAVES = """
import json
from deepeval.dataset import EvaluationDataset as DeepEval, Golden
from ragas import EvaluationDataset

rows = json.load(open("rows.json"))
ragas = EvaluationDataset.from_list([
    dict(user_input=q, reference=g, response=r, retrieved_contexts=c, reference_contexts=["Ideal."])
    for q, g, r, c in rows])
ragas.to_csv("ragas.csv")
ragas.to_jsonl("ragas.jsonl")
ragas.to_pandas().to_csv("ragas-pandas.csv")
deep = DeepEval(goldens=[
    Golden(input=q, expected_output=g, actual_output=r, retrieval_context=c, context=["Ideal."])
    for q, g, r, c in rows])
for kind in ("json", "jsonl", "csv"):
    deep.save_as(kind, ".", "deepeval")
"""


def call(folder, *command):
    quiet = {"RAGAS_DO_NOT_TRACK": "true", "DEEPEVAL_TELEMETRY_OPT_OUT": "1"}
    done = subprocess.run(command, cwd=folder, env=environment(folder) | quiet, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode()[-3000:])


def from_inspect(folder, url):
    (folder / "make_logs.py").write_text(INSPECT)
    call(folder, Inspect().program.with_name("python"), "make_logs.py", url)
    return json.loads((folder / "said.json").read_text())


def from_the_harness(folder, url):
    first = {"function": "take_first"}
    task = {
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": "questions.json", "train": "shots.json"}},
        "test_split": "test",
        "training_split": "train",
        "output_type": "generate_until",
        "doc_to_text": "Question: {{question}}\nAnswer:",
        "doc_to_target": "answer",
        "generation_kwargs": {"until": ["###"]},
        "metric_list": [{"metric": "exact_match"}],
    }
    last_line = [{"function": "regex", "regex_pattern": "(.+)$"}, first]
    filters = [{"name": "whole", "filter": [first]}, {"name": "last", "filter": last_line}]
    chat = ("local-chat-completions", "chat/completions", "--apply_chat_template")
    plain = ("local-completions", "completions")
    runs = {
        "filters": (task | {"filter_list": filters, "num_fewshot": 2}, chat),
        "labels": (task | {"filter_list": filters[1:], "num_fewshot": 1}, plain),
    }
    shots = [{"question": f"Who kept mill {n}?", "answer": ["Nobody"]} for n in range(3)]
    (folder / "shots.json").write_text(json.dumps(shots))
    said = {}
    for name, (fields, (kind, route, *flags)) in runs.items():
        (folder / "task.yaml").write_text(json.dumps(fields | {"task": name}))
        model = f"model=acme/harness-1,base_url={url}/{route},tokenizer_backend=none"
        call(
            *(folder, LmEval().program, "run", "--model", kind, "--tasks", "task.yaml", *flags),
            *("--model_args", f"{model},tokenized_requests=False", "--log_samples"),
            *("--output_path", f"lm-eval/{name}"),
        )
        (path,) = (folder / "lm-eval" / name).rglob("samples_*.jsonl")
        rows = {row["doc_id"]: row for row in map(json.loads, path.read_text().splitlines())}
        said[path.relative_to(folder)] = [
            [
                *("acme/harness-1", row["doc"]["question"], row["doc"]["answer"]),
                "failed" if n == FAILS else row["resps"][0][0],
                bool(row["exact_match"]) if name == "labels" and n != FAILS else None,
            ]
            for n, row in rows.items()
        ]
    choose = {"output_type": "multiple_choice", "doc_to_choice": "answer", "doc_to_target": 0}
    choose |= {"task": "likely", "metric_list": [{"metric": "acc"}], "generation_kwargs": None}
    (folder / "task.yaml").write_text(json.dumps(task | choose))
    flags = ("--tasks", "task.yaml", "--log_samples", "--output_path", "lm-eval/likely")
    call(folder, LmEval().program, "run", "--model", "dummy", *flags)
    return said | {"lm-eval/likely": "log-likelihood"}


def from_data_sets(folder):
    rows = [
        [row["question"], row["answer"][0], f"It was {row['answer'][1]}.", [page, "No lamp."]]
        for row, page in zip(QUESTIONS, PAGES, strict=True)
    ]
    (folder / "rows.json").write_text(json.dumps(rows))
    call(folder, Ragas().program, "-c", SAVES)
    said = [["system", q, [g], r, None, *(one.strip() for one in c)] for q, g, r, c in rows]
    return {path.name: said for path in (*folder.glob("ragas*"), *folder.glob("deepeval.*"))}


def imported(path):
    for item in read_replies(path, {}, by_labels=False)[0].items:
        reply = item.reply
        said = reply.error.cause if reply.error else reply.text
        label = reply.label and reply.label == "correct"
        contexts = [one.text for one in reply.extracts]
        yield [reply.model, item.question, list(item.gold), said, label, *contexts]


def check(folder, name, said):
    """Whether the kit reads what the tool does, and a run on it audits with its errors.

    Where `said` is a text, the kit must refuse the file with it.
    """
    try:
        found = list(imported(folder / name))
    except InputError as error:
        print(f"{name}: refused. {error}")
        return isinstance(said, str) and said in str(error)
    same = Counter(map(repr, found)) == Counter(map(repr, said))
    run = folder / "runs" / re.sub(r"\W", "-", str(name))
    kit = (folder, BIN / "echo-exam")
    flags = ("--arm", "M", "--policy", "supports", "--runtime", "local", "--out", run)
    call(*kit, "run", "own", "--replies", name, *flags)
    call(*kit, "audit", run)
    errors = sum(row["errors"] for row in json.loads((run / "report.json").read_text())["results"])
    same &= errors == sum(row[3] in ("failed", "truncated") for row in said)
    print(f"{name}: {len(found)} replies, {errors} errors, {'the same' if same else 'DIFFERENT'}")
    return same


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder for the tools' files")
    keep = parser.parse_args().keep
    for tool in (Inspect(), LmEval(), Ragas()):
        tool.install()
    with contextlib.ExitStack() as stack:
        folder = (keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        folder.mkdir(exist_ok=not keep)
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Model))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        (folder / "questions.json").write_text(json.dumps(QUESTIONS))
        said = from_inspect(folder, url) | from_the_harness(folder, url) | from_data_sets(folder)
        server.shutdown()
        results = [check(folder, name, rows) for name, rows in said.items()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
