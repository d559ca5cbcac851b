"""What the 32-bit and 64-bit Arm back ends share."""

ARM32 = "defined(__ARMEL__) && defined(__ELF__)"
# A core without Thumb-2 cannot run the file at all, and the core's guard says so.
THUMB_FORBIDS_MISALIGNED = (
    "!defined(__ARM_FEATURE_UNALIGNED) && defined(__arm__) && __ARM_ARCH_ISA_THUMB == 2"
)
