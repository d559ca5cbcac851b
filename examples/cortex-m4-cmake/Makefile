run:
	roundsmith emit hight --target STM32F407 --package cmake -o generated
	cmake -B build --toolchain toolchain.cmake
	cmake --build build
	qemu-system-arm -M mps2-an386 -nographic -semihosting -kernel build/firmware
