#include <avr/interrupt.h>
#include <avr/sleep.h>

/* Prints a last line. A sleep that nothing can end stops simavr. */
static void stop(const char *text)
{
    UCSR0B = 1 << TXEN0;
    for (; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
    cli();
    sleep_mode();
}
