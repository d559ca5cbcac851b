/* What each example does: run the self-test, encrypt a message, and decrypt it in two pieces. */
#include "hight.h"

static int round_trip(void)
{
    /* A real program takes its key from a secure store, and never repeats a counter. */
    uint8_t key[HIGHT_KEY_BYTES], start[HIGHT_BLOCK_BYTES], counter[HIGHT_BLOCK_BYTES];
    uint8_t message[200];
    hight_key schedule;
    hight_state stream;
    size_t at, changed = 0;

    if (hight_selftest() != HIGHT_OK)
        return 0;
    for (at = 0; at < sizeof key; at++)
        key[at] = (uint8_t)(7 * at);
    for (at = 0; at < sizeof start; at++)
        counter[at] = start[at] = (uint8_t)at;
    for (at = 0; at < sizeof message; at++)
        message[at] = (uint8_t)at;

    hight_set_encrypt_key(&schedule, key);
    hight_ctr(&schedule, message, message, sizeof message, counter);
    for (at = 0; at < sizeof message; at++)
        changed += message[at] != at;

    hight_ctr_init(&stream, start);
    hight_ctr_update(&schedule, &stream, message, message, 13);
    hight_ctr_update(&schedule, &stream, message + 13, message + 13, sizeof message - 13);
    hight_wipe_state(&stream);
    hight_wipe_key(&schedule);

    for (at = 0; at < sizeof message; at++)
        if (message[at] != at)
            return 0;
    return changed > sizeof message / 2;
}
