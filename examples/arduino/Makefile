# In the Arduino IDE, emit into your sketchbook's folder `libraries` instead.
run:
	mkdir -p generated/libraries generated/build
	roundsmith emit hight --target "Arduino Uno" --package arduino -o generated/libraries/hight
	arduino-builder -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder \
	    -tools /usr/bin -libraries generated/libraries -fqbn arduino:avr:uno \
	    -prefs compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ \
	    -build-path $(CURDIR)/generated/build RoundTrip/RoundTrip.ino
	simavr -m atmega328p -f 16000000 generated/build/RoundTrip.ino.elf
