"""Programs from outside Python that some tests use as a second opinion."""

import os
import shutil

import pytest


def require(*programs):
    """Skip the calling test unless every program is on the PATH.

    With ROUNDSMITH_REQUIRE_TOOLS set, as in CI, fail instead, so that no check lapses unseen.
    """
    missing = [program for program in programs if shutil.which(program) is None]
    if not missing:
        return
    reason = f"not installed: {', '.join(missing)}"
    if os.environ.get("ROUNDSMITH_REQUIRE_TOOLS"):
        pytest.fail(f"{reason} (ROUNDSMITH_REQUIRE_TOOLS is set)", pytrace=False)
    pytest.skip(reason)
