"""Known answers for LEA."""

from ...gen.describe import Vector

_EXAMPLE = "the example in the LEA specification"
_SUITE = "the LEA reference code's test suite, by way of Crypto++ 8.7"

VECTORS = {
    "lea-128": (
        Vector(
            key="0f1e2d3c4b5a69788796a5b4c3d2e1f0",
            input="101112131415161718191a1b1c1d1e1f",
            output="9fc84e3528c6c6185532c7a704648bfd",
            source=_EXAMPLE,
        ),
        Vector(
            key="56cec76dbd39f3eb7f7ad2a492c991a0",
            input="2d8cce99726d59af50b0375da8c3edacae17fba6932fa60e61f7fa4e265610b1",
            output="381d0bdbc808c408d1bd0c791fb08469f19f6319329f9ecd5cd6cfd0c3892bec",
            source=_SUITE,
        ),
    ),
    "lea-192": (
        Vector(
            key="0f1e2d3c4b5a69788796a5b4c3d2e1f0f0e1d2c3b4a59687",
            input="202122232425262728292a2b2c2d2e2f",
            output="6fb95e325aad1b878cdcf5357674c6f2",
            source=_EXAMPLE,
        ),
        Vector(
            key="ba838fe55faefc0ed7af051790462f01d7a2c778faea2405",
            input="a9172c84a2041ad98ec87edf254384a199f77acd32198d6535e8d3b80b3e8f91",
            output="c6c5f98e4c633e7463518815bf9087c0289deb0a1b16a9af31fee64455a1d025",
            source=_SUITE,
        ),
    ),
    "lea-256": (
        Vector(
            key="0f1e2d3c4b5a69788796a5b4c3d2e1f0f0e1d2c3b4a5968778695a4b3c2d1e0f",
            input="303132333435363738393a3b3c3d3e3f",
            output="d651aff647b189c13a8900ca27f9e197",
            source=_EXAMPLE,
        ),
        Vector(
            key="e7fe92fd374d30c43f5dc204dcae9d4ead6c0663bd8cf5ec6318196b67c71b72",
            input="66d127137801a9970f0c5472232169778cc13649afd1dd125cee5677f700b7cb",
            output="16bff149dfa234bf7fbe2c59ae88a1e99a1bf8d91910a7f67d088432e1c6d790",
            source=_SUITE,
        ),
    ),
}
