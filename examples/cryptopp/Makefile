run:
	roundsmith emit lea-128-gcm --target "Raspberry Pi 4" -o generated
	aarch64-linux-gnu-gcc -O2 -static -Igenerated device.c generated/lea_128_gcm.S -o generated/device
	g++ server.cpp -lcryptopp -o generated/server
	generated/server ask | qemu-aarch64 generated/device | generated/server check
