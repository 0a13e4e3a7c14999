"""The three commands, each set to ask the same bank, grade it and write its report."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.provider import MODEL

BIN = Path(sys.executable).parent
ENVIRONMENTS = Path(__file__).parents[2] / ".tools" / "bench"
AT_ONCE = 32
MAX_TOKENS = 256
INSTRUCTION = (
    'Give only the answer, in as few words as you can. If you do not know it, say "I don\'t know".'
)


def environment(home):
    """None of the user's keys or settings, and no way to a hub."""
    kept = {k: v for k, v in os.environ.items() if k.startswith(("PATH", "LANG", "DOCKER_"))}
    return kept | {
        "HOME": str(home),
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_OFFLINE": "1",
        "BENCH_API_KEY": "none",
    }


class Kit:
    name = "echo-exam"
    program = BIN / "echo-exam"

    def __init__(self, runtime="local"):
        self.runtime = runtime

    def command(self, folder, bank, url):
        return [
            *(self.program, "run", "exam-a", "--arm", "M", "--questions", bank),
            *("--model", f"openai/{MODEL}@{url}", "--concurrency", AT_ONCE),
            *("--runtime", self.runtime, "--out", folder / "run"),
        ]

    def score(self, folder):
        (result,) = json.loads((folder / "run" / "report.json").read_text())["results"]
        return result["correct"] / result["n"]


class Rival:
    def __init__(self):
        self.program = ENVIRONMENTS / self.name / "bin" / self.executable

    def install(self):
        folder = ENVIRONMENTS / self.name
        if not folder.exists():
            subprocess.run([BIN / "uv", "venv", "-q", "-p", sys.executable, folder], check=True)
        install = [BIN / "uv", "pip", "install", "-q", "--compile-bytecode", "-p", folder]
        subprocess.run([*install, *self.requirements], check=True)


class Inspect(Rival):
    name, executable = "inspect-ai", "inspect"
    requirements = ("inspect-ai==0.3.298", "openai")
    TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate, prompt_template

@task
def bank():
    questions = json_dataset({bank!r}, FieldSpec(input="question", target="answer"))
    return Task(questions, solver=[prompt_template({prompt!r}), generate()], scorer=match())
"""

    def command(self, folder, bank, url):
        prompt = f"Question: {{prompt}}\n\n{INSTRUCTION}"
        (folder / "task.py").write_text(self.TASK.format(bank=str(bank), prompt=prompt))
        return [
            *(self.program, "eval", "task.py", "--model", f"openai-api/bench/{MODEL}"),
            *("--model-base-url", url, "--max-connections", AT_ONCE, "--max-tokens", MAX_TOKENS),
            *("--temperature", 0, "--display", "none", "--log-dir", "logs"),
        ]

    def score(self, folder):
        (log,) = (folder / "logs").glob("*.eval")
        dump = [self.program, "log", "dump", "--header-only", log]
        header = json.loads(subprocess.check_output(dump, env=environment(folder)))
        return header["results"]["scores"][0]["metrics"]["accuracy"]["value"]


class LmEval(Rival):
    name, executable = "lm-eval", "lm_eval"
    requirements = ("lm-eval[api]==0.4.13",)

    def command(self, folder, bank, url):
        task = {
            "task": "bank",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": str(bank)}},
            "test_split": "test",
            "output_type": "generate_until",
            "doc_to_text": f"Question: {{{{question}}}}\n\n{INSTRUCTION}",
            "doc_to_target": "answer",
            "generation_kwargs": {"until": [], "max_gen_toks": MAX_TOKENS, "temperature": 0},
            "metric_list": [{"metric": "exact_match"}],
        }
        (folder / "bank.yaml").write_text(json.dumps(task))
        model = f"model={MODEL},base_url={url}/chat/completions,num_concurrent={AT_ONCE}"
        return [
            *(self.program, "run", "--model", "local-chat-completions", "--model_args", model),
            *("--tasks", folder / "bank.yaml", "--apply_chat_template"),
            *("--log_samples", "--output_path", "logs"),
        ]

    def score(self, folder):
        (results,) = (folder / "logs").rglob("results_*.json")
        return json.loads(results.read_text())["results"]["bank"]["exact_match,none"]
