ENTRY(reset)
SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text* .rodata*) }
    stack_top = 0x20008000;
}
