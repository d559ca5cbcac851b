"""The errors that Roundsmith raises on purpose."""

import errno

NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # a full disk, quota or limit on file size


class RoundsmithError(Exception):
    """Base class. The message names the cause and the mend."""


class InputError(RoundsmithError):
    """A bad name, option, file or description. The command line exits with status 2."""


class CheckError(RoundsmithError):
    """Generated code, or the compiler itself, failed a check. The exit status is 1."""


class TooBig(InputError):
    """The device cannot hold this variant. The message lacks a mend, which the caller adds."""


class Unmaskable(InputError):
    """A part of a construction cannot be masked. The caller adds the mend."""


class ForgeryError(RoundsmithError):
    """A tag is not the right one for its message, so nothing of the message may be used."""
