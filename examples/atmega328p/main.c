#include <avr/interrupt.h>
#include <avr/sleep.h>

#include "../round_trip.h"

int main(void)
{
    const char *text = round_trip() ? "round trip passed\n" : "round trip FAILED\n";
    UCSR0B = 1 << TXEN0;
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
    cli(); /* a sleep that nothing can end stops simavr */
    sleep_mode();
}
