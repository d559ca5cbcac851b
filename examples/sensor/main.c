/* A sensor that seals its readings. It resets itself twice, and never repeats a nonce.
 *
 * A packet is a header, the encrypted reading and the tag. The header has the sensor's number, the
 * number of this boot and the packet's number within the boot. With zeros after it, it is the nonce.
 */
#include "../semihosting.h"
#include "ascon_aead128.h"
#include "boot_count.h"

#define AIRCR (*(volatile uint32_t *)0xE000ED0C)
#define RESET_REQUEST UINT32_C(0x05FA0004)
enum { SENSOR = 7, BOOTS = 3, PACKETS_A_BOOT = 4 };
enum { HEADER_BYTES = 12, READING_BYTES = 4 };
enum { PACKET_BYTES = HEADER_BYTES + READING_BYTES + ASCON_AEAD128_TAG_BYTES };

static void put_number(uint8_t *to, uint32_t number)
{
    for (int at = 0; at < 4; at++)
        to[at] = (uint8_t)(number >> (24 - 8 * at));
}

/* It stands for a radio: each packet becomes a line of hex. */
static void transmit(const uint8_t *packet)
{
    char line[2 * PACKET_BYTES + 2], *end = line;
    for (int at = 0; at < PACKET_BYTES; at++) {
        *end++ = "0123456789abcdef"[packet[at] >> 4];
        *end++ = "0123456789abcdef"[packet[at] & 15];
    }
    end[0] = '\n';
    end[1] = '\0';
    semihost(WRITE_STRING, (uintptr_t)line);
}

static int send(uint32_t boot, uint32_t sequence, uint32_t millidegrees)
{
    uint8_t nonce[ASCON_AEAD128_NONCE_BYTES], packet[PACKET_BYTES];
    uint8_t *reading = packet + HEADER_BYTES, *tag = reading + READING_BYTES;
    const uint32_t fields[] = { SENSOR, boot, sequence, 0 };

    for (int at = 0; at < 4; at++)
        put_number(nonce + 4 * at, fields[at]);
    for (int at = 0; at < 3; at++)
        put_number(packet + 4 * at, fields[at]);
    put_number(reading, millidegrees);
    /* The key is built in, so the first argument is null. The tag covers the nonce too. */
    if (ascon_aead128_seal(0, reading, tag, reading, READING_BYTES, nonce, 0, 0) != ASCON_AEAD128_OK)
        return 0;
    transmit(packet);
    return 1;
}

static void stop(void) { semihost(EXIT, FAILED); }

void reset(void)
{
    uint32_t boot = count_boot(); /* before the first packet, and never after it */
    for (uint32_t sequence = 0; sequence < PACKETS_A_BOOT; sequence++)
        if (!boot || !send(boot, sequence, 21000 + 125 * sequence))
            stop();
    if (boot == BOOTS)
        semihost(EXIT, FINISHED);
    AIRCR = RESET_REQUEST;
    for (;;)
        ;
}

extern char stack_top[];
__attribute__((section(".vectors"), used))
static const struct { char *stack; void (*handlers[3])(void); } vectors = {
    stack_top, { reset, 0, stop }
};
