"""The Python function behind `roundsmith prove`. It loads the prover only when called."""

import os
from collections.abc import Sequence

from ..check.prove.budget import ProofBudget
from ..options import Options
from .proof_results import ModuleProof
from .results import Progress
from .subjects import CipherArgument

USUAL_BUDGET = ProofBudget()


def prove(
    cipher: CipherArgument | None = None,
    *,
    target: str | None = None,
    variant: str | None = None,
    options: Options | None = None,
    source: str | os.PathLike[str] | None = None,
    functions: Sequence[str] = (),
    seconds: float = USUAL_BUDGET.seconds,
    megabytes: int = USUAL_BUDGET.megabytes,
    workers: int = 1,
    progress: Progress | None = None,
) -> list[ModuleProof]:
    """Prove the machine code of each module that the names select; None selects all.

    With `source`, that file is proved and nothing is compiled. No `functions` stands for all. Each
    function may take so many `seconds` of processor time, and each worker so many `megabytes`.
    What is not proved raises no error: see each result's `verdict`.
    """
    from .proving import prove_jobs
    from .received import jobs_for

    jobs = jobs_for(source, cipher, target, variant, options)
    return prove_jobs(jobs, functions, ProofBudget(seconds, megabytes), workers, progress)
