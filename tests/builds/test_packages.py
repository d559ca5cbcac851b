"""The folders that `emit --package` writes, built by CMake, make and Arduino's builder.

Zephyr and ESP-IDF are not installed: stand-ins take the place of their CMake functions.
"""

import re
import shlex
from urllib.parse import urlsplit

import pytest

import roundsmith
from roundsmith import InputError
from roundsmith.gen.emit.packaging import PACKAGES
from support.building import CLANG, attempt, elf, quietly, symbols, write
from support.tools import require

M4 = "-mcpu=cortex-m4 -mthumb"
GCC = "set(CMAKE_C_COMPILER arm-none-eabi-gcc)\n"
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(firmware C)
add_subdirectory(generated)
add_library(firmware main.c)
target_link_libraries(firmware PRIVATE {libraries})
"""


def emit(folder, package, prefix, target="cortex-m4", cipher="crax-s-10", **more):
    how = {"variant": "small", "verify": False, "prefix": prefix, "package": package}
    roundsmith.emit(cipher, target=target, directory=folder, **how, **more)


def build_with_cmake(folder, toolchain, *prefixes):
    """What the build said, if it failed or warned."""
    require("cmake", "make", "arm-none-eabi-gcc", "arm-linux-gnueabihf-gcc")
    bare = "set(CMAKE_SYSTEM_NAME Generic)\nset(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)\n"
    write(
        folder,
        CMakeLists_txt=PROJECT.format(libraries=" ".join(f"roundsmith::{p}" for p in prefixes)),
        toolchain_cmake=bare + toolchain,
        main_c="int answer = 42;\n",
        forced_h="typedef int declared_in_c;\n",
    )
    status, said = attempt(folder, "cmake", "-B", "build", "--toolchain", "toolchain.cmake")
    if not status:
        status, said = attempt(folder, "cmake", "--build", "build")
    return said if status or "warning" in said else ""


@pytest.mark.parametrize(
    "toolchain",
    [
        "set(CMAKE_C_COMPILER {clang})\nset(CMAKE_C_FLAGS_INIT "
        '"--target=thumbv7em-none-eabi -mcpu=cortex-m4 -mllvm -inline-threshold=9 -Werror")',
        "set(CMAKE_C_COMPILER {clang} -target thumbv7em-none-eabi)\n"
        'set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -std=c99 -pedantic -Wall -Wundef -Werror")',
        GCC + f'set(CMAKE_C_FLAGS_INIT "{M4} -std=c99 -pedantic -Wall -Wundef -Werror '
        '-include ${{CMAKE_CURRENT_LIST_DIR}}/forced.h --specs=nano.specs")\n'
        'set(CMAKE_ASM_FLAGS_INIT "--specs=nano.specs")',
        GCC
        + f'set(CMAKE_BUILD_TYPE Release CACHE STRING "")\nset(CMAKE_C_FLAGS_RELEASE_INIT "{M4}")',
    ],
    ids=["clang's flags", "clang's arguments", "flags for C alone", "flags of a build type"],
)
def test_cmake_assembles_with_the_flags_of_c(toolchain, tmp_path):
    emit(tmp_path / "generated", "cmake", "a")
    clang = tmp_path / "clang"
    clang.write_text(f'#!/bin/sh\nexec {shlex.join(CLANG)} "$@"\n')
    clang.chmod(0o755)
    tools = "\nset(CMAKE_AR arm-none-eabi-ar CACHE FILEPATH ar)\n"
    assert build_with_cmake(tmp_path, toolchain.format(clang=clang) + tools, "a") == ""
    (assembled,) = tmp_path.glob("build/**/a.S.o*[!d]")
    assert elf(assembled)["e_machine"] == "EM_ARM"


def test_cmake_turns_neon_on_unless_the_build_names_an_fpu(tmp_path):
    toolchain = "set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)\n"
    said = []
    for name, flags in {"default": "", "named": "-mfpu=vfpv3-d16"}.items():
        emit(tmp_path / name / "generated", "cmake", "a", "armv7-neon")
        settings = f'{toolchain}set(CMAKE_C_FLAGS_INIT "{flags}")'
        said.append(build_with_cmake(tmp_path / name, settings, "a"))
    assert said[0] == ""
    assert "#error" in said[1]


def test_cmake_builds_every_cipher_of_a_folder(tmp_path):
    for prefix, target in [("a", "cortex-m3"), ("b", "c"), ("a", "cortex-m4")]:
        emit(tmp_path / "generated", "cmake", prefix, target, "crax-s-10-eax")
    toolchain = GCC + f'set(CMAKE_C_FLAGS_INIT "{M4}")'
    assert build_with_cmake(tmp_path, toolchain, "a", "b") == ""
    assert {path.name for path in tmp_path.glob("build/generated/*.a")} == {"liba.a", "libb.a"}


def test_make_builds_each_cipher_with_its_own_compiler(tmp_path):
    require("make", "arm-none-eabi-gcc", "avr-gcc", "gcc")
    emit(tmp_path, "make", "a")
    emit(tmp_path, "make", "b", "atmega328p", "crax-s-10-cmac")
    emit(tmp_path, "make", "c", "c", openmp=True)
    quietly(tmp_path, "make", "-s")
    assert [elf(tmp_path / f"{p}.o")["e_machine"] for p in "ab"] == ["EM_ARM", "EM_AVR"]
    assert "c_ctr_parallel" in symbols(tmp_path / "c_parallel.o")
    assert len(list(tmp_path.glob("lib[abc].a"))) == len(list(tmp_path.glob("[abc].mk"))) == 3
    quietly(tmp_path, "make", "-s", "clean")
    assert not list(tmp_path.glob("*.[ao]"))


@pytest.mark.parametrize(
    ("chip", "compiler", "flags"),
    [
        ("STM32G031", "arm-none-eabi-gcc", "-mcpu=cortex-m0plus -mthumb"),
        ("CH32V003", "riscv64-unknown-elf-gcc", "-march=rv32ec -mabi=ilp32e"),
    ],
)
def test_make_and_cmake_build_for_the_smallest_cores(chip, compiler, flags, tmp_path):
    require("make", compiler)
    emit(tmp_path / "made", "make", "a", chip)
    status, said = attempt(tmp_path / "made", "make")
    assert (status, f"{compiler} {flags} " in said) == (0, True), said
    emit(tmp_path / "generated", "cmake", "a", chip)
    toolchain = f'set(CMAKE_C_COMPILER {compiler})\nset(CMAKE_C_FLAGS_INIT "{flags}")'
    assert build_with_cmake(tmp_path, toolchain, "a") == ""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("make", f"arm-none-eabi-gcc {M4} "),
        ("make CROSS_COMPILE=my- ARCH_FLAGS=-mine", "my-gcc -mine "),
        ("env CROSS_COMPILE=my- ARCH_FLAGS=-mine make", "my-gcc -mine "),
        ("make CC=clang", f"clang {M4} "),
        ("env CC=clang make", f"clang {M4} "),
    ],
)
def test_make_takes_another_compiler_and_core(command, expected, tmp_path):
    require("make")
    emit(tmp_path, "make", "a")
    assert attempt(tmp_path, *command.split(), "-ns", "liba.a")[1].startswith(expected)


def test_an_arduino_library_holds_two_ciphers(tmp_path):
    require("arduino-builder", "simavr")
    library = tmp_path / "libraries" / "ciphers"
    emit(library, "arduino", "a", "atmega328p")
    emit(library, "arduino", "b", "atmega328p", "crax-s-10-eax")
    lines = (library / "library.properties").read_text().splitlines()
    properties = dict(line.split("=", 1) for line in lines if not line.startswith("#"))
    assert (properties["name"], properties["includes"]) == ("a", "a.h,b.h")
    assert all(properties.values())
    assert urlsplit(properties["url"]).scheme == "https"
    (tmp_path / "build").mkdir()
    status, said = attempt(
        tmp_path,
        *("arduino-builder", "-hardware", "/usr/share/arduino/hardware", "-tools", "/usr/bin"),
        *("-hardware", "/usr/share/arduino-builder", "-libraries", "libraries"),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        *("-fqbn", "arduino:avr:uno", "-build-path", str(tmp_path / "build")),
        str(library / "examples" / "SelfTest" / "SelfTest.ino"),
    )
    assert status == 0, said
    assert {"a_selftest", "b_selftest"} <= symbols(tmp_path / "build" / "SelfTest.ino.elf").keys()


def test_a_sketch_calls_no_self_test_that_has_left_the_library(tmp_path):
    def sketch(**options):
        build = {"target": "avr", "variant": "small", "options": roundsmith.Options(**options)}
        roundsmith.emit(
            "crax-s-10-cbc", directory=tmp_path, package="arduino", verify=False, **build
        )
        return (tmp_path / "examples" / "SelfTest" / "SelfTest.ino").read_text()

    assert "crax_s_10_cbc_selftest()" in sketch()
    assert "_selftest" not in sketch(only=("decrypt",))


BUILD_FILES = {
    "cmake": "CMakeLists.txt",
    "make": "Makefile",
    "arduino": "library.properties",
    "cargo": "src/lib.rs",
    "zephyr": "Kconfig",
    "esp-idf": "CMakeLists.txt",
}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_build_file_lists_what_it_listed_and_is_still_there(package, tmp_path):
    def listed():
        text = (tmp_path / BUILD_FILES[package]).read_text()
        return [name for name in ("first", "second", "stray") if f"--prefix {name}" in text], text

    emit(tmp_path, None, "stray", "rv32i")
    emit(tmp_path, package, "first", "rv32i")
    emit(tmp_path, package, "second", "rv32i")
    both = listed()
    assert both[0] == ["first", "second"]
    emit(tmp_path, package, "first", "rv32i")
    assert listed() == both
    next(tmp_path.glob("**/first.h")).unlink()
    emit(tmp_path, package, "second", "rv32i")
    assert listed()[0] == ["second"]


@pytest.mark.parametrize("package", ["cmake", "arduino", "cargo", "zephyr"])
def test_a_cipher_for_another_processor_needs_another_folder(package, tmp_path):
    emit(tmp_path, package, "a", "rv32i")
    before = {path: path.read_bytes() for path in tmp_path.glob("**/*.*")}
    with pytest.raises(InputError, match=r"builds a for rv32i.*another folder"):
        emit(tmp_path, package, "b")
    assert {path: path.read_bytes() for path in tmp_path.glob("**/*.*")} == before
    emit(tmp_path, package, "a")  # the same prefix may move to another
    emit(tmp_path, package, "b")


def test_a_build_file_of_another_package_keeps_its_ciphers(tmp_path):
    emit(tmp_path, "cmake", "a")
    with pytest.raises(InputError, match=r"builds a as --package cmake.*another folder"):
        emit(tmp_path, "zephyr", "b")
    emit(tmp_path, "zephyr", "a")  # nothing else is lost, so it may move


@pytest.mark.parametrize(
    ("package", "target", "more", "mend"),
    [
        ("esp-idf", "cortex-m4", {}, "use --target rv32i or c,"),
        ("zephyr", "avr", {}, "use --target cortex-m0plus or"),
        *(
            (each, "c", {"openmp": True}, "drop --openmp")
            for each in ("cargo", "zephyr", "esp-idf")
        ),
    ],
)
def test_a_package_refuses_what_it_cannot_build(package, target, more, mend, tmp_path):
    with pytest.raises(InputError, match=mend):
        emit(tmp_path, package, "a", target, **more)
    assert not list(tmp_path.iterdir())


STAND_INS = {
    "zephyr": """
macro(zephyr_library_named name)
    set(current ${name})
    add_library(${name} STATIC)
    target_link_libraries(app PRIVATE ${name})
endmacro()
function(zephyr_library_sources)
    target_sources(${current} PRIVATE ${ARGN})
endfunction()
function(zephyr_include_directories)
    target_include_directories(app PRIVATE ${ARGN})
endfunction()
""",
    "esp-idf": """
function(idf_component_register)
    cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    add_library(component STATIC ${given_SRCS} ${given_UNPARSED_ARGUMENTS})
    target_include_directories(component PUBLIC ${given_INCLUDE_DIRS})
    target_link_libraries(app PRIVATE component)
endfunction()
""",
}
APPLICATION = """
cmake_minimum_required(VERSION 3.21)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER riscv64-unknown-elf-gcc)
project(application C ASM)
add_compile_options(-march=rv32imc -mabi=ilp32 -ffreestanding -Wall -Wextra -Werror)
add_link_options(-march=rv32i -mabi=ilp32 -nostdlib -Wl,--no-relax,--no-warn-rwx-segments)
add_executable(app main.c)
include(stand_ins.cmake)
add_subdirectory(generated)
"""
SELF_TESTS = """
#include "a.h"
#include "b.h"

void _start(void)
{
    int failed = a_selftest() != A_OK || b_selftest() != B_OK;
    register int status __asm__("a0") = failed, exit_call __asm__("a7") = 93;
    __asm__ volatile("ecall" : : "r"(status), "r"(exit_call));
}
"""


@pytest.mark.parametrize("package", STAND_INS)
def test_a_framework_s_package_builds_with_stand_ins_and_runs(package, tmp_path):
    require("cmake", "make", "riscv64-unknown-elf-gcc", "qemu-riscv32")
    folder = tmp_path / "generated"
    emit(folder, package, "a", "ESP32-C3", "crax-s-10-eax")
    emit(folder, package, "b", "c")
    chosen = []
    if package == "zephyr":
        emit(folder, package, "unused", "c")
        manifest = (folder / "zephyr" / "module.yml").read_text()
        assert manifest.endswith("name: roundsmith_a\nbuild:\n  cmake: .\n  kconfig: Kconfig\n")
        *used, _ = re.findall(r"^config (\w+)$", (folder / "Kconfig").read_text(), re.MULTILINE)
        chosen = [f"-DCONFIG_{name}=y" for name in used]
    else:
        assert '\nversion: "1.0.0"\n' in (folder / "idf_component.yml").read_text()
    write(
        tmp_path, CMakeLists_txt=APPLICATION, stand_ins_cmake=STAND_INS[package], main_c=SELF_TESTS
    )
    for step in (["-B", "build", *chosen], ["--build", "build"]):
        status, said = attempt(tmp_path, "cmake", *step)
        assert (status, "warning" in said.lower(), "unused" in said) == (0, False, False), said
    quietly(tmp_path, "qemu-riscv32", "build/app")
