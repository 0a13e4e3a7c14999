"""`freeze`."""

import shlex
from pathlib import Path

from echo_core import __version__
from echo_core.digests import digest
from echo_core.errors import InputError
from echo_orchestrator.cli.terminal import say
from echo_orchestrator.exam import exam_of
from echo_orchestrator.inputs.plan_files import names_a_folder, read_plan
from echo_orchestrator.ledger.provenance import source_sha256
from echo_orchestrator.options import Options
from echo_orchestrator.plan import DevRun, Plan, Statement
from echo_orchestrator.report.text import counted
from echo_orchestrator.runs import folder as files
from echo_orchestrator.runs import history, seal
from echo_orchestrator.runs.preregistration import frozen_file, statement
from echo_orchestrator.runs.sealed import SealedRun
from echo_orchestrator.runs.start import prepare, science_of


def freeze(options: Options, dev_run: Path | None, out: Path | None) -> None:
    if names_a_folder(options.plan) or frozen_file.is_named(options.plan):
        raise InputError(
            f"{options.plan} is no plan to freeze. Name a TOML file or a shipped plan."
        )
    if options.replies:
        raise InputError(
            "Recorded replies exist already, so no exam on them can be preregistered. "
            "Run them without freezing: `echo-exam run PLAN --replies FILE`."
        )
    source = read_plan(options.plan)
    if source.plan.split != "exam":
        raise InputError('Only the exam split is frozen. Take `split = "dev"` out of the plan.')
    path = out or frozen_file.beside(options.plan)
    if path.suffix != frozen_file.SUFFIX:
        raise InputError(f"--out {path}: a frozen plan's name ends in {frozen_file.SUFFIX}.")
    replaced = frozen_file.read(path).statement if path.exists() else None
    rests_on = _dev_run(dev_run, source.plan)
    prepared = prepare(source, options)
    science = science_of(prepared)
    exam = exam_of(prepared.plan)
    made = Statement(
        science=science,
        changes=tuple(prepared.changes),
        kit_version=__version__,
        source_sha256=source_sha256(),
        dev_run=rests_on,
        earlier_runs=history.begun_on(
            history.Sample.of(exam, prepared.items, science.items_sha256)
        ),
        public_key=seal.own_public_key(),
    )
    if replaced and replaced != made:
        aside = path.replace(path.with_stem(f"{path.stem}-{digest(replaced)[:8]}"))
        say(f"The plan had been frozen otherwise. That file is now {aside}.")
    frozen_file.write(path, statement.signed(made), options)
    say(f"Froze {source.plan.name}, with {counted(len(prepared.items), 'item')}, in {path}.")
    for line in (*prepared.declarations, *list(statement.declarations(made))[1:]):
        say(line)
    if prepared.plan.practice:
        say(
            "This is a practice plan, so its runs stand as practice, NOT as preregistered. For an "
            "exam of your own, take `practice = true` out of a copy, and freeze that."
        )
    say("\nBefore the exam, post these two lines where others can see their date:")
    say(f"  Digest  {digest(made)}\n  Signer  {statement.signer(made)}")
    say("\nThen run it, with --budget-usd if a model costs money:")
    say(f"  echo-exam run {shlex.quote(str(path))}")


def _dev_run(named: Path | None, plan: Plan) -> DevRun | None:
    if not (folder := named or history.latest_dev_run(plan)):
        return None
    run = SealedRun.open(folder).run
    if run.exam.plan.exam != plan.exam:
        raise InputError(f"{folder} is a run of another exam. Name another --dev-run.")
    if run.read_report().summary.status != "complete":
        raise InputError(f"{folder} is partial. Resume it, or name another --dev-run.")
    return DevRun(
        plan=run.exam.plan.name,
        split=run.exam.plan.split,
        report_sha256=seal.read(folder).files[files.REPORT_JSON],
    )
