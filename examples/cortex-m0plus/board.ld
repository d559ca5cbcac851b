/* A small chip: the link fails if the program outgrows it. */
ENTRY(reset)
MEMORY {
    flash (rx) : ORIGIN = 0, LENGTH = 16K
    ram (rw) : ORIGIN = 0x20000000, LENGTH = 2K
}
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > flash
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
