/* Opens a request from standard input, and seals its text in capitals as the reply. */
#include <ctype.h>
#include <stdio.h>
#include <sys/random.h>

#include "lea_128_gcm.h"
#include "protocol.h"

int main(void)
{
    static uint8_t packet[NONCE_BYTES + LONGEST_MESSAGE + TAG_BYTES];
    size_t size = fread(packet, 1, sizeof packet, stdin);
    if (size < NONCE_BYTES + TAG_BYTES)
        return 1;
    size_t length = size - NONCE_BYTES - TAG_BYTES;
    uint8_t *nonce = packet, *text = nonce + NONCE_BYTES, *tag = text + length;

    lea_128_gcm_key k;
    if (lea_128_gcm_set_key(&k, KEY, NONCE_BYTES, TAG_BYTES) != LEA_128_GCM_OK
        || lea_128_gcm_open(&k, text, tag, text, length, nonce, REQUEST, sizeof REQUEST) != LEA_128_GCM_OK)
        return 1;

    for (size_t at = 0; at < length; at++)
        text[at] = (uint8_t)toupper(text[at]);

    /* Random nonces of 12 bytes are safe for up to 2^32 packets under one key. */
    if (getrandom(nonce, NONCE_BYTES, 0) != NONCE_BYTES
        || lea_128_gcm_seal(&k, text, tag, text, length, nonce, REPLY, sizeof REPLY) != LEA_128_GCM_OK)
        return 1;
    lea_128_gcm_wipe_key(&k);
    return fwrite(packet, 1, size, stdout) != size;
}
