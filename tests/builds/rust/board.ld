/* QEMU loads every section where it belongs, so there is nothing to copy at the start. */
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text* .rodata*) }
    .data 0x100000 : { *(.data* .bss*) }
    stack_top = 0x200000;
}
