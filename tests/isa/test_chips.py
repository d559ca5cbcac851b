"""A name gives its own chip's target, or an error. It never gives another chip's."""

import re

import pytest

import roundsmith
from roundsmith.gen.errors import InputError
from roundsmith.isa import ALL_TARGETS
from roundsmith.isa.chips import CHIPS, choose_target, find_chip

SERVED = {
    "cortex-m0plus": "STM32F030F4P6, STM32G031J4M6, STM32C011F6, STM32L053R8, STM32WB09KE, "
    "STM32WL33CC, nRF51822-QFAA, RP2040, RP2040-M0+, ATSAMD21G18A-AU, ATSAMD11C14A, ATSAML11E16A, "
    "LPC812M101JDH20, LPC8xx, LPC1114FN28/102, LPC11U35, MSPM0G3507, PY32F002A, XMC1100, RA2L1, "
    "GD32E230C8T6, MKL25Z128VLK4, FRDM-KL46Z, Arduino Zero, Arduino MKR WiFi 1010, micro:bit v1, "
    "Raspberry Pi Pico W, Cortex-M0, Cortex-M0+, cortex-m1, Cortex-M23, armv6-m, armv6s-m, "
    "thumbv6m-none-eabi, armv8-m.base",
    "cortex-m3": "STM32F103C8T6, stm32f1xx, STM32F10x, STM32L152RE, ATSAM3X8E-AU, LPC1768FBD100, "
    "LPC175x_6x, LPC17xx, ARM Cortex-M3, armv7-m, thumbv7m-none-eabi, armv8-m.main, "
    "armv8.1-m.main, Arduino Due, Blue Pill, NUCLEO-F103RB",
    "cortex-m4": "STM32F407VGT6, STM32F407VGT6TR, STM32F4, STM32F4-Discovery, STM32F746G-DISCO, "
    "STM32L4R5ZI, STM32H7A3ZIT6Q, STM32U5A5, STM32WB55RG, STM32WB5MMG, STM32WBA52CG, STM32WLE5JC, "
    "STM32H747-CM4, nRF52840-QIAA, nRF52832-QFAA-R7, nRF52-DK, nRF5340, nRF54L15, nRF54LM20A, "
    "nRF54H20, nRF54L, nRF9160-SICA, RP2350A, ATSAMD51J19A-AU, ATSAME54P20A, ATSAMV71Q21B, "
    "ATSAM4SD32C, SAME70Q21, Cortex-M4F, cortex_m4, ARM Cortex-M33, armv7e-m, ARMv7E-M+fp.dp, "
    "thumbv7em-none-eabihf, armv8-m.main+dsp, armv8.1-m.main+mve.fp+fp.dp, Teensy 4.1, "
    "STM32L4+, STM32H7RS, STM32WBx5, nRF528xx, nRF91x1, "
    "Arduino Nano 33 BLE, Arduino UNO R4 WiFi, micro:bit v2, Raspberry Pi Pico 2 W",
    "armv7-neon": "STM32MP157CAC3, armv7-a, armv7l, armhf, armv7-neon, Cortex-A9, Raspberry Pi 2",
    "aarch64": "STM32MP257F, arm64, armv8-a, armv8.2-a, armv9-a, Raspberry Pi 3 Model B+, RPi 400, "
    "aarch64-linux-gnu, aarch64-none-elf, aarch64-unknown-none, aarch64-unknown-linux-musl",
    "rv32i": "ESP32-C3, ESP32-C3FH4, ESP32-C3-MINI-1, ESP32-C6-WROOM-1-N8, ESP32-C61, ESP32-S31, "
    "ESP32-C3 RISC-V, GD32VF103CBT6, rv32imac, rv32gc, rv32imac_zicsr_zifencei, "
    "riscv32imc-unknown-none-elf, CH32V203C8T6, CH32V307VCT6",
    "rv32e": "CH32V003, CH32V003F4P6, CH32V003J4M6, CH32V003 RISC-V, CH32V006K8U6, QingKe V2A, "
    "RV32E, rv32ec, rv32ec_zmmul, riscv32emc-unknown-none-elf",
    "atmega328p": "ATmega328P-AU, ATmega328, ATmega328-PU, ATmega328PB-MUR, ATmega 328P, "
    "ATmega328P-15AZ, ATmega328P-TQFP, ATmega328P-DIP, Arduino Uno R3, Arduino Nano, "
    "Arduino Pro Mini",
    "atmega32u4": "ATmega32U4-AU, ATmega32-U4, ATmega32U4RC-MU, Arduino Leonardo, leonardo, "
    "Arduino Micro, Arduino Yún, SparkFun Pro Micro",
    "atmega32": "ATmega32A-PU, ATmega32-16AU, ATmega32L-8PU",
    "atmega8": "ATmega8-16PU, ATmega8L-8, ATmega8-8",
    "atmega2560": "ATmega2560-16AU, ATmega2560V-8CU, Arduino Mega 2560 Rev3",
    "attiny85": "ATtiny85-20PU, ATtiny85V-10SUR, Digispark",
    "attiny84": "ATtiny84A-SSU",
}
WITHOUT_BACK_END = {
    "Xtensa": "ESP32, ESP32-S3, ESP32-S3R8, ESP32-S3-WROOM-1, ESP32-WROOM-32E, ESP32-D0WD-V3, "
    "ESP8266EX, Arduino Nano ESP32",
    "": "armv7-r, armv6l, Cortex-R5F, rv64gc, x86_64, Arduino Nano Every, "
    "ATmega32-U2, ATmega32U2, ATmega16-U2, "
    "ATmega32-M1, ATmega128-RFA1, ATmega16-HVA, ATmega4809, ATtiny1614, ATxmega128A1, AVR128DA48",
}
UNKNOWN = (
    "ESP32-S4, ESP32-S32, ESP32-C31, ESP32-E22, ESP32-P41, ESP320, RP20400, RP2350-RISCV, nRF520, "
    "nRF528400, STM32F40712, STM32W108, STM32WB9, STM32MP157-M4, STM32WL55-M0+, SAMD100, SAM30, "
    "LPC17000, GD32VF1030, Cortex-M, Cortex-M5, Cortex-M34, Cortex-A4, cortex-m33+nodsp, arm, "
    "armv7e, armv8-m, aarch32, avr32, loongarch64, rv128i, Arduino, Arduino Uno Q, micro:bit, "
    "aarch64_be-linux-gnu, aarch64-linux-gnu_ilp32, LPC8000, LPC11000, SAML12, RA4M1"
)


def each(groups):
    return [(name, key) for key, names in groups.items() for name in names.split(", ")]


@pytest.mark.parametrize(("name", "target"), each(SERVED))
def test_a_name_gives_its_target(name, target):
    assert choose_target(name) == target


@pytest.mark.parametrize(("name", "core"), each(WITHOUT_BACK_END))
def test_a_core_without_a_back_end_is_sent_to_c(name, core):
    with pytest.raises(InputError, match=f"no back end for .*{core}.*; use --target c"):
        choose_target(name)


@pytest.mark.parametrize("name", UNKNOWN.split(", "))
def test_an_unknown_name_is_taken_for_no_other(name):
    with pytest.raises(InputError, match="unknown target") as error:
        choose_target(name)
    assert "did you mean" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "meant"), [("m4", "cortex-m4"), ("cortx-m3", "cortex-m3"), ("arch64", "aarch64")]
)
def test_a_slip_that_keeps_the_model_gets_a_suggestion(name, meant):
    with pytest.raises(InputError, match=re.escape(f"did you mean {meant}?")):
        choose_target(name)


def test_an_unknown_chip_is_told_to_name_its_core():
    with pytest.raises(InputError, match="name the chip's core, such as Cortex-M33"):
        choose_target("LPC55S69")
    assert choose_target("Cortex-M33") == "cortex-m4"


def test_every_listed_name_stands_for_itself():
    assert [find_chip(chip.name) for chip in CHIPS] == list(CHIPS)
    assert [choose_target(name) for name in ALL_TARGETS] == list(ALL_TARGETS)
    assert all(find_chip(name).name == name for name in roundsmith.catalog().chips)
