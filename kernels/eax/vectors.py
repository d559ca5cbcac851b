"""Known answers for EAX."""

from functools import partial

from ...gen.describe import Vector

_from_the_paper = partial(
    Vector, cipher="aes-128", source="The EAX Mode of Operation (Bellare, Rogaway and Wagner, 2004)"
)

VECTORS = (
    _from_the_paper(
        key="233952dee4d5ed5f9b9c6d6ff80ff478",
        nonce="62ec67f9c3a4a407fcb2a8c49031a8b3",
        ad="6bfb914fd07eae6b",
        input="",
        tag="e037830e8389f27b025a2d6527e79d01",
    ),
    _from_the_paper(
        key="01f74ad64077f2e704c0f60ada3dd523",
        nonce="70c3db4f0d26368400a10ed05d2bff5e",
        ad="234a3463c1264ac6",
        input="1a47cb4933",
        output="d851d5bae0",
        tag="3a59f238a23e39199dc9266626c40f80",
    ),
    _from_the_paper(
        key="8395fcf1e95bebd697bd010bc766aac3",
        nonce="22e7add93cfc6393c57ec0b3c17d6b44",
        ad="126735fcc320d25a",
        input="ca40d7446e545ffaed3bd12a740a659ffbbb3ceab7",
        output="cb8920f87a6c75cff39627b56e3ed197c552d295a7",
        tag="cfc46afc253b4652b1af3795b124ab6e",
    ),
)
