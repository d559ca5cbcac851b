"""The back end for portable C."""

import re
from collections.abc import Mapping, Sequence

from ...gen.abi.signatures import Signature
from ...gen.ir.nodes import Function
from ...gen.target.target import Language, Listing, Symbols
from .tables import typed_runs
from .writer import CWriter, as_defined


class PortableC(Language):
    address_bits = 64  # the widest that size_t may be
    template = "isa/c/source.c.j2"

    def template_values(self, listings: Sequence[Listing]) -> Mapping[str, object]:
        """Names the helpers in use, since compilers warn of any others."""
        text = "\n".join(line for listing in listings for line in listing.lines)
        helpers = "ror|spread|verdict|load|store|put|constant|variable|hidden"
        called = re.findall(rf"_((?:{helpers})\d+)\(", text)
        return {"helpers": set(called), "typed_runs": typed_runs}

    def write(self, function: Function, signature: Signature, symbols: Symbols) -> Listing:
        defined = as_defined(signature)
        return Listing(defined, list(CWriter(function, symbols).function(defined)))
