EMIT = roundsmith emit --target ATmega328P --variant small -o generated
CC = avr-gcc -mmcu=atmega328p -Os -mrelax -Wl,--gc-sections,--sort-section=alignment -Igenerated

# The first run gets an image with one bit changed, and the second the real one.
run: generated/forged generated/genuine
	simavr -m atmega328p -f 16000000 generated/forged 2>&1 | grep "image refused"
	simavr -m atmega328p -f 16000000 generated/genuine

# The link fails if the bootloader outgrows the chip's largest boot section, of 4 KB.
generated/forged generated/genuine: generated/%: generated/application.bin
	python3 pack.py cipher.key mac.key $< $@.image $*
	$(CC) -Wl,--section-start=.text=0x7000,--defsym=__TEXT_REGION_LENGTH__=0x8000 -DIMAGE='"$@.image"' \
	    bootloader.c image.S generated/aes_128.S generated/aes_128_cmac.S -o $@

generated/application.bin: application.c
	$(EMIT) aes-128-cmac --only final_verify --key mac.key
	$(EMIT) aes-128 --only ctr --key cipher.key
	$(CC) $< -o generated/application
	avr-objcopy -O binary generated/application $@
