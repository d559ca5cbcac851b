"""Programs from outside Python that some tests use as a second opinion."""

import os
import shutil

import pytest


def require(*programs):
    """Skip the calling test unless every program is on the PATH."""
    if missing := [program for program in programs if shutil.which(program) is None]:
        lack(", ".join(missing))


def lack(tools):
    """Skip the calling test for want of `tools`.

    With ROUNDSMITH_REQUIRE_TOOLS set, as in CI, fail instead, so that no check lapses unseen.
    """
    reason = f"not installed: {tools}"
    if os.environ.get("ROUNDSMITH_REQUIRE_TOOLS"):
        pytest.fail(f"{reason} (ROUNDSMITH_REQUIRE_TOOLS is set)", pytrace=False)
    pytest.skip(reason)
