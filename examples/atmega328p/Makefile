run:
	roundsmith emit hight --target ATmega328P -o generated
	avr-gcc -mmcu=atmega328p -Os -Wl,--gc-sections -Igenerated main.c generated/hight.S -o generated/program
	simavr -m atmega328p -f 16000000 generated/program
