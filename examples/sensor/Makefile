run:
	roundsmith emit ascon-aead128 --target nRF51822 --variant small --only seal \
	    --key sensor.key --tag-bytes 8 -o generated
	arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os -ffreestanding -nostdlib -T../cortex-m0plus/board.ld \
	    -Wl,--gc-sections -Igenerated main.c boot_count.c generated/ascon_aead128.S -o generated/firmware
	qemu-system-arm -M microbit -nographic -kernel generated/firmware \
	    -chardev file,id=radio,path=generated/packets.txt -semihosting-config enable=on,chardev=radio
	python3 gateway.py sensor.key generated/packets.txt
