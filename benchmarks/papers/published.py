"""Every table of results in the five papers, as printed. Bracketed numbers are their citations."""

from functools import partial

from benchmarks.papers.tables import Build, Column, Paper, Rival, Row, SameSize, Table
from roundsmith import Options
from roundsmith.gen.driver.tasks import BenchComparison

_m3, _m4, _avr = (partial(Build, "hight", target) for target in ("cortex-m3", "cortex-m4", "avr"))
_FUNCTIONS = {"set-up": "set_encrypt_key", "enc": "encrypt", "dec": "decrypt"}
_BUILT_IN_KEY = Options(key=bytes(range(16)))  # any key gives the same figures
_MODELS = {"Word": "word", "Byte": "byte", "Bit": "bit", "Bit pair": "pair", "Skip": "skip"}
_STORED = Options(keys="stored")
# Bytes that a paper's code needs, where its figure leaves them out.
_DELTAS = 128  # the constants of HIGHT's key schedule
_F_TABLES = 512  # HIGHT's F0 and F1
_PAGE_PADDING = 255  # the most that aligning an AVR's tables can take, which our figure counts
_T_TABLES = 4096

_ARM = Paper(
    "Secure HIGHT Implementation on ARM Processors",
    (
        Table(
            "Table 3: HIGHT on Cortex-M",
            (
                *(Column(f"Code: {title}", "code", name) for title, name in _FUNCTIONS.items()),
                Column("Code: all", "code", " ".join(_FUNCTIONS.values())),
                *(Column(f"RAM: {title}", "ram", name) for title, name in _FUNCTIONS.items()),
                *(Column(f"c/B: {title}", "per byte", name) for title, name in _FUNCTIONS.items()),
            ),
            (
                Row(
                    "M3, tables [10]",
                    (316, 860, 896, 1560, 324, 704, 704, 34, 269, 298),
                    rival=Rival(_m3(), (_DELTAS,)),
                ),
                Row(
                    "M3, no tables [10]",
                    (316, 344, 384, 1044, 324, 180, 180, 37, 258, 287),
                    (_m3("small"), _m3("fast")),
                    Rival(_m3(), (_DELTAS,)),
                ),
                Row(
                    "M4, task parallel",
                    (116, 348, 332, 796, 316, 180, 180, 18, 76, 71),
                    (_m4("task-parallel"), _m4("fast")),
                    Rival(_m4(), (_DELTAS,)),
                ),
                Row(
                    "M4, task and data parallel",
                    (160, 592, 544, 1296, 316, 188, 188, 49, 56, 55),
                    (_m4("task-data-parallel", "{}_blocks"), _m4("fast", "{}_blocks")),
                    Rival(_m4("fast", "{}_blocks"), (_DELTAS,)),
                ),
                Row(
                    "M4, data parallel",
                    (196, 596, 548, 1340, 860, 620, 620, 142, 145, 145),
                    (_m4("data-parallel", "{}_blocks"),),
                    Rival(_m4("data-parallel", "{}_blocks"), (_DELTAS,)),
                ),
                Row(
                    "M4, two-way detection",
                    (160, 536, 520, 1216, 316, 188, 188, 98, 143, 143),
                    (_m4("fault-2way"), _m4("fault-hardened")),
                    Rival(_m4("fault-2way"), (_DELTAS,)),
                ),
                Row(
                    "M4, four-way detection",
                    (196, 780, 784, 1760, 860, 612, 612, 142, 688, 688),
                    (_m4("fault-4way"),),
                    Rival(_m4("fault-4way"), (_DELTAS,)),
                ),
                Row(
                    "M4, four-way, CTR",
                    (196, 1864, 1864, 2060, 860, 656, 656, 142, 660, 660),
                    (_m4("fault-4way", "ctr"),),
                    Rival(_m4("fault-4way", "ctr"), (_DELTAS,)),
                ),
            ),
            "Our set-up is counted for each of the key's 16 bytes. The paper does not say what its "
            "set-up figures are divided by, so those cells may not compare like with like. The "
            "rows of two and four blocks are our `_blocks` functions, with their loops and tails.",
            SameSize(
                "HIGHT on Cortex-M",
                ("Code: set-up", "Code: enc"),
                ("c/B: enc",),
                "From Table 3 of [Secure HIGHT Implementation on ARM Processors]"
                "(#secure-hight-implementation-on-arm-processors): its key set-up, its encryption, "
                "and the key schedule's constants, which we take its sizes to leave out.",
            ),
        ),
        Table(
            "Table 4: faults detected",
            tuple(Column(title, "escapes", detail=model) for title, model in _MODELS.items()),
            (
                Row("[10]", ("no",) * 5, (_m4("task-parallel"),)),
                Row("Two-way", ("yes", "yes", "yes", "yes", "no"), (_m4("fault-2way"),)),
                Row("Four-way", ("yes",) * 5, (_m4("fault-4way"), _m4("fault-hardened"))),
            ),
            "The paper says whether a model is detected. We give the simulated faults in `encrypt` "
            "that gave a silently wrong block outside the declared window, and all that were "
            "injected. [Faults](faults.md) has the whole campaign.",
        ),
    ),
    "Its Tables 1 and 2 list registers.",
)

_simpira, _rv = partial(Build, "simpira-128", "avr"), partial(Build, "simpira-128", "rv32i")
_RV_RIVAL = Rival(_rv(), (_T_TABLES,), speeds_compare=False)
_SIMPIRA = Paper(
    "Optimized Implementation of Simpira on Microcontrollers for Secure Massive Learning",
    (
        Table(
            "Table 4: AddRoundKey on AVR",
            (Column("Cycles"),),
            (Row("Plain", (48,)), Row("Optimized", (12,))),
            "Our code has no separate AddRoundKey to time.",
        ),
        Table(
            "Tables 5 and 6: one permutation of 128 bits",
            (
                Column("Cycles", "per call", "permute"),
                Column("Code", "code", "permute"),
                Column("Code and tables", "flash", "permute"),
            ),
            (
                Row("AVR, reference C", (14334, None, None)),
                Row("AVR, plain", (2862, 2122, None), rival=Rival(_simpira())),
                Row(
                    "AVR, optimized",
                    (2485, 1978, None),
                    (_simpira("flash-tables"), _simpira("fast")),
                    Rival(_simpira()),
                ),
                Row("RISC-V, reference C", (38942, None, None)),
                Row("RISC-V, plain", (1106, 1806, None), rival=_RV_RIVAL),
                Row(
                    "RISC-V, optimized",
                    (1052, 1781, None),
                    (_rv("small"), _rv("t-table")),
                    _RV_RIVAL,
                ),
                Row("Skylake with AES-NI [7]", (50, None, None)),
            ),
            "On RISC-V we count instructions, and the paper cycles: a core may need more than one "
            "cycle for an instruction. The paper does not say whether its sizes include tables.",
            SameSize(
                "Simpira-128",
                ("Code",),
                ("Cycles",),
                "From Tables 5 and 6 of the paper on Simpira. Its sizes on RISC-V are too small to "
                "hold its T-tables, so we add those; on AVR we add nothing. On RISC-V we count "
                "instructions, and it counts cycles.",
                cost_title="A call",
                per_cost=16,
            ),
        ),
    ),
    "Its Tables 1 to 3 list instructions and registers.",
)

_speck, _simon = partial(Build, "speck-64-128"), partial(Build, "simon-64-128")
_SPECK_RIVAL, _SIMON_RIVAL = (Rival(each("avr", options=_STORED)) for each in (_speck, _simon))
_neon = partial(
    Build,
    "hight",
    "armv7-neon",
    function="ctr",
    length=7680,
    comparisons=(BenchComparison.OTHER_CORES,),
)
_BACK = Paper(
    "Light-weight Block Cipher: HIGHT is Back!",
    (
        Table(
            "Table 4: cost of a block, counted in 8-bit operations",
            (Column("Cycles", "per call"), Column("Code of a round")),
            (
                Row("HIGHT", (1280, 72), (_avr("fast"),)),
                Row("SPECK", (864, 56), (_speck("avr"),)),
                Row("SIMON", (1408, 56), (_simon("avr"),)),
            ),
            "The paper's figures are estimates, with no moves, calls or loads of the block.",
        ),
        Table(
            "Table 5: AVR, with stored round keys",
            (Column("c/B", "per byte"), Column("ROM", "flash"), Column("RAM", "ram")),
            (
                Row(
                    "HIGHT, tables in RAM",
                    (216, 254, 640),
                    (_avr("ram-tables"), _avr("fast"), _avr("fast", options=_BUILT_IN_KEY)),
                    Rival(_avr("ram-tables"), (_F_TABLES, _PAGE_PADDING)),
                ),
                Row(
                    "HIGHT, tables in ROM",
                    (232, 766, 136),
                    (_avr("flash-tables"),),
                    Rival(_avr("flash-tables"), (_PAGE_PADDING,)),
                ),
                Row(
                    "HIGHT, no tables",
                    (320, 248, 136),
                    (_avr("no-tables"),),
                    Rival(_avr("no-tables")),
                ),
                Row("HIGHT [7]", (346, 286, 136), rival=Rival(_avr("no-tables"))),
                Row("SPECK [7]", (125, 542, 100), rival=_SPECK_RIVAL),
                Row(
                    "SPECK [3]",
                    (122, 628, 108),
                    (_speck("avr"), _speck("avr", "small")),
                    _SPECK_RIVAL,
                ),
                Row("SIMON [7]", (224, 354, 176), rival=_SIMON_RIVAL),
                Row(
                    "SIMON [3]",
                    (221, 436, 176),
                    (_simon("avr"), _simon("avr", "small")),
                    _SIMON_RIVAL,
                ),
            ),
            "Our ROM includes the copy from which tables in RAM are filled, and our RAM the stack. "
            "The paper's 254 bytes leave that copy out. Its scaled columns follow from Table 4. "
            "With `--key` the round keys are immediates, and the code serves that one key.",
            SameSize(
                "AVR, with stored round keys",
                ("ROM",),
                ("c/B",),
                "From Table 5 of HIGHT is Back! Its sizes are of encryption alone, while ours also "
                "hold a key set-up, so these rows are strict on us. We add the copy that fills "
                "tables in RAM, and the padding that may be needed to start tables on a page.",
            ),
        ),
        Table(
            "Table 6: HIGHT on AVR, with on-the-fly keys",
            (
                Column("c/B: enc", "per byte"),
                Column("c/B: dec", "per byte", "decrypt"),
                Column("ROM", "flash", "encrypt decrypt"),
                Column("RAM", "ram"),
            ),
            (
                Row(
                    "Tables in RAM",
                    (325, 334, 672, 640),
                    (_avr("ram-tables-otf"),),
                    Rival(_avr("ram-tables-otf"), (_F_TABLES, _DELTAS, _PAGE_PADDING)),
                ),
                Row(
                    "Tables in ROM",
                    (357, 366, 1312, None),
                    (_avr("flash-tables-otf"),),
                    Rival(_avr("flash-tables-otf"), (_PAGE_PADDING,)),
                ),
                Row(
                    "No tables",
                    (452, 461, 912, None),
                    (_avr("no-tables-otf"),),
                    Rival(_avr("no-tables-otf")),
                ),
                Row("[9]", (371, 371, 5672, None), rival=Rival(_avr("flash-tables-otf"))),
                Row("[8]", (2438, 2520, 402, 32), rival=Rival(_avr("no-tables-otf"))),
            ),
            same_size=SameSize(
                "HIGHT on AVR, with on-the-fly keys",
                ("ROM",),
                ("c/B: enc", "c/B: dec"),
                "From Table 6 of HIGHT is Back! The costs are of encryption, then of decryption. "
                "We add the copy that fills tables and constants in RAM, and the padding.",
            ),
        ),
        Table(
            "Table 7: ARMv7 with NEON",
            (
                Column("Cycles a byte", "estimate", detail="cortex-a9"),
                Column("Instructions a byte", "per byte"),
            ),
            (
                Row("HIGHT, tables", (18.7, None), (_neon("tables"),)),
                Row("HIGHT, no tables", (25.9, None), (_neon("no-tables"),)),
                Row("SPECK [15]", (16.5, None), (_neon("fast")._replace(cipher="speck-64-128"),)),
                Row("SIMON [15]", (31.9, None), (_neon("fast")._replace(cipher="simon-64-128"),)),
            ),
            "The paper timed a board whose core it does not name. Our cycles are llvm-mca's for a "
            "Cortex-A9, in counter mode, and have not been checked against a board.",
        ),
        Table(
            "Table 8: threads",
            tuple(Column(str(count), "speed-up", detail=str(count)) for count in range(1, 9)),
            (
                Row("Cycles a byte, four cores", (18.7, 11.5, 7.7, 6.0, 7.9, 7.1, 7.1, 6.5)),
                Row(
                    "The same, as a speed-up",
                    ("1.00", "1.63", "2.43", "3.12", "2.37", "2.63", "2.63", "2.88"),
                    (_neon("tables"), _neon("tables")._replace(target="aarch64", comparisons=())),
                ),
            ),
            "Ours is `P_ctr_parallel`, timed under qemu-user with as many threads as the host has "
            "cores. It shows that the work divides, and says nothing of a real chip's speed.",
        ),
    ),
    "Its Tables 1 to 3 hold a ranking, look-up tables and source code.",
)


def _wide(cipher: str, lanes: int, *gains: float | None) -> Row:
    comparisons = BenchComparison.OTHER_CORES, BenchComparison.NO_PRECOMPUTATION
    ours = Build(cipher, "aarch64", function="ctr", length=7680, comparisons=comparisons)
    published = (lanes, *gains, None, None, None, None)
    return Row(cipher.upper(), published, (ours, ours._replace(options=Options(lanes=lanes))))


_ARMV8 = Paper(
    "Efficient Parallel Implementation of CTR Mode of ARX-Based Block Ciphers on ARMv8 "
    "Microcontrollers",
    (
        Table(
            "The abstract's figures",
            (
                Column("Blocks at once", "lanes"),
                Column("% over earlier work"),
                Column("The same, with precomputation"),
                Column("% from precomputation", "gain"),
                Column("Instructions a byte", "per byte"),
                Column("A55 c/B", "estimate", detail="cortex-a55"),
                Column("A72 c/B", "estimate", detail="cortex-a72"),
            ),
            (
                _wide("lea-128", 24, 3.09, 8.76),
                _wide("hight", 48, 5.26, 8.62),
                _wide("cham-64-128", 48, 9.52, 15.87),
                _wide("cham-128-128", 24, None, None),
                _wide("cham-128-256", 24, None, None),
            ),
            "Our gain is the share of instructions that `--precompute` saves, with the standard "
            "counter. Cycles are llvm-mca's, and have not been checked against a board.",
        ),
    ),
    "Only its abstract was at hand.",
)

_chacha = partial(Build, "chacha20", "cortex-m3", function="xor", length=2048)
_SMALL_WORD_WISE = Options(lanes=1, prefer="size")
_PLAIN_RIVAL = Rival(_chacha("fast"), speeds_compare=False)
_ADDER = Paper(
    "An optimized Bitsliced Masked Adder for ARM Thumb-2 Controllers",
    (
        Table(
            "Table I: ChaCha20 on Cortex-M3",
            (Column("Code", "code"), Column("Memory", "ram"), Column("c/B", "per byte")),
            (
                Row("Unprotected, optimized", (3174, 228, 160.8), (_chacha("fast"),), _PLAIN_RIVAL),
                Row("Unprotected [1]", (488, 56, 215.7), (_chacha("small"),), _PLAIN_RIVAL),
                Row(
                    "Masked [1]",
                    (1212, 316, 947.2),
                    (_chacha("masked", options=_SMALL_WORD_WISE),),
                    Rival(_chacha("masked")),
                ),
                Row(
                    "Bitsliced and masked",
                    (1024, 2260, 701.5),
                    (_chacha("masked"), _chacha("masked-hardened")),
                    Rival(_chacha("masked")),
                ),
            ),
            "The published speeds of unprotected code look about eight times too slow, so we claim "
            "no gain over them. The paper gives no figure for its hardened code. Our masked files "
            "hold [two engines](masking.md): a bitsliced one for long messages, and a word-wise "
            "one for short ones. `--lanes 1` keeps only the second.",
            SameSize(
                "ChaCha20 on Cortex-M3",
                ("Code",),
                ("c/B",),
                "From Table I of the paper on the masked adder, [whose unprotected speeds we doubt]"
                "(#table-i-chacha20-on-cortex-m3). Ours is the whole of `xor`, on 2048 bytes.",
            ),
        ),
    ),
)

PAPERS = (_ARM, _SIMPIRA, _BACK, _ARMV8, _ADDER)
