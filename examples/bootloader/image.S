/* The EEPROM stands for the memory that an update was downloaded to. */
    .section .eeprom, "aw", @progbits
    .global image
image:
    .incbin IMAGE
