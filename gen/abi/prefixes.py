"""What may begin the names of generated files and symbols."""

import re

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_KEYWORDS = re.compile(
    "alignas|alignof|asm|auto|bool|break|case|char|const|constexpr|continue|default|do|double|else|"
    "enum|extern|false|float|for|goto|if|inline|int|long|nullptr|register|restrict|return|short|"
    "signed|sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof|"
    "typeof_unqual|union|unsigned|void|volatile|while|_Alignas|_Alignof|_Atomic|_BitInt|_Bool|"
    "_Complex|_Generic|_Imaginary|_Noreturn|_Static_assert|_Thread_local"
)
_LIBRARY_HEADERS = re.compile(
    "assert|ctype|errno|features|inttypes|limits|math|omp|signal|string|time|"
    "std(arg|bool|def|int|io|lib)",
    re.IGNORECASE,  # as some file systems do
)

_RUST_NAMES = re.compile(
    "abstract|as|async|await|become|box|crate|dyn|final|fn|gen|impl|in|let|loop|macro|match|mod|"
    "move|mut|override|priv|pub|ref|self|Self|super|trait|try|type|unsafe|unsized|use|virtual|"
    "where|yield|_|alloc|core|std|proc_macro|test|Error|Result|Key|DecryptKey|State|u8|u32|usize"
)


def is_taken_in_rust(prefix: str) -> bool:
    """Whether a prefix that suits C can name no crate or module."""
    return bool(_RUST_NAMES.fullmatch(prefix))


def objection(prefix: str) -> str | None:
    """Why `prefix` will not do, and the mend, in words that follow it."""
    if not _IDENTIFIER.fullmatch(prefix):
        return (
            "is not a C identifier; give --prefix up to 100 ASCII letters, digits and "
            "underscores, not starting with a digit"
        )
    if _KEYWORDS.fullmatch(prefix):
        return "is a C keyword, not a C identifier; give another with --prefix"
    if _LIBRARY_HEADERS.fullmatch(prefix):
        return f"would hide the C library's {prefix.lower()}.h; give another with --prefix"
    return None
