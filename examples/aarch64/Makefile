run:
	roundsmith emit hight --target "Raspberry Pi 4" -o generated
	aarch64-linux-gnu-gcc -O2 -static -Igenerated main.c generated/hight.S -o generated/program
	qemu-aarch64 generated/program
