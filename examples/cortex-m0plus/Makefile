run:
	roundsmith emit hight --target nRF51822 --variant small -o generated
	arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb -Os -ffreestanding -nostdlib -Tboard.ld -Wl,--gc-sections \
	    -Igenerated main.c generated/hight.S -o generated/firmware
	qemu-system-arm -M microbit -nographic -semihosting -kernel generated/firmware
