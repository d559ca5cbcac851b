run:
	roundsmith emit hight --target ESP32-C3 --package make -o generated
	$(MAKE) -C generated
	riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -O2 -ffreestanding -nostdlib -Wl,--no-relax \
	    -Igenerated main.c generated/libhight.a -o generated/program
	qemu-riscv32 generated/program
