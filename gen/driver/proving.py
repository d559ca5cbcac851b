"""Proves many jobs, and gathers their verdicts."""

from collections.abc import Collection, Sequence
from importlib.util import find_spec

from ...isa import PORTABLE
from .. import names
from ..abi.module import Module
from ..check.prove.budget import ProofBudget
from ..errors import CheckError, InputError
from .jobs import Job, Refusal
from .proof_results import FunctionProof, ModuleProof
from .proof_schedule import ProofLedger, work_through
from .proof_text import grounds, tally
from .proof_worker import OpenedModule, ProofFailure
from .received import receive
from .results import Progress
from .source_files import NamedText, SourceFiles
from .verdicts import verdicts
from .work_list import warn_of


def prove_jobs(
    jobs: Sequence[Job],
    functions: Sequence[str],
    budget: ProofBudget,
    workers: int,
    progress: Progress | None,
) -> list[ModuleProof]:
    """The results in the jobs' order, without those that are refused or have no such function."""
    check_request(jobs, functions, budget)
    jobs = [job for job in jobs if job.target != PORTABLE.name]
    if any(job.subject.stays_in_process for job in jobs):
        workers = 1
    if len(jobs) == 1:
        jobs = [jobs[0].fitted(workers, progress)]
    ledgers = work_through(jobs, functions, budget, workers, progress)
    refusals = [each.opened for each in ledgers if isinstance(each.opened, Refusal)]
    opened = [each.opened for each in ledgers if isinstance(each.opened, OpenedModule)]
    if len(refusals) == len(jobs):
        raise InputError(str(refusals[0]))
    if opened:
        exported = dict.fromkeys(name for each in opened for name in each.claims)
        for function in functions:
            names.choose("function", function, exported)
    warn_of(refusals, {each.job: each.idle_flags for each in opened})
    proofs = (_proof(each, functions) for each in ledgers)
    return [proof for proof in proofs if proof.functions]


def require_proof(
    job: Job, module: Module, budget: ProofBudget, workers: int, progress: Progress | None
) -> ModuleProof:
    """Prove the very text that is to be written, as its header describes it, or raise."""
    files = SourceFiles(*(NamedText(*each) for each in module.files.items()))
    [proof] = prove_jobs([receive(job, files)], (), budget, workers, progress)
    if proof.verdict == "proved":
        return proof
    lines = [
        f"{each.name} is {each.verdict}: {'; '.join(grounds(each))}"
        for each in proof.functions
        if each.verdict != "proved"
    ]
    raise CheckError("\n".join([*lines, f"{job}: {tally([proof])}, so nothing was written"]))


def check_request(jobs: Sequence[Job], functions: Sequence[str], budget: ProofBudget) -> None:
    if all(job.target == PORTABLE.name for job in jobs):
        raise InputError(
            f"only assembly can be proved, and the target {PORTABLE.name} is portable C; "
            "choose another target, or check this one with verify"
        )
    is_list = isinstance(functions, Collection) and not isinstance(functions, str)
    if not (is_list and all(isinstance(each, str) for each in functions)):
        example = [functions if isinstance(functions, str) else "encrypt"]
        raise InputError(f"functions is {functions!r}; use a list of names, such as {example}")
    for what, unit, limit in (
        ("time", "seconds", budget.seconds),
        ("memory", "MB", budget.megabytes),
    ):
        if not (isinstance(limit, int | float) and limit > 0):
            raise InputError(f"the {what} limit is {limit!r}; use a number of {unit} above 0")
    if not find_spec("pycryptosat"):
        raise InputError(
            "a proof needs the SAT solver pycryptosat, which comes with Roundsmith only on "
            "Python 3.11 to 3.13; use one of those, or install the solver yourself"
        )


def _proof(ledger: ProofLedger, functions: Sequence[str]) -> ModuleProof:
    job, opened = ledger.job, ledger.opened
    judged: tuple[FunctionProof, ...] = ()
    tables: tuple[str, ...] = ()
    if isinstance(opened, OpenedModule):
        tables = opened.secret_tables
        judged = verdicts(opened.claims, functions, ledger.proved, ledger.failures)
    elif isinstance(opened, ProofFailure):
        meant = functions or job.options.only or [each.name for each in job.offered]
        judged = tuple(
            FunctionProof(name=name, verdict="undecided", reason=opened.reason) for name in meant
        )
    return ModuleProof(
        cipher=job.subject.name,
        mode=job.options.mode_name,
        target=job.target,
        variant=job.variant.name,
        functions=judged,
        secret_tables=tables,
    )
