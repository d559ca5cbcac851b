/* What both ends agree on. A packet is the nonce, the ciphertext and the tag. */
#include <stdint.h>

enum { NONCE_BYTES = 12, TAG_BYTES = 16, LONGEST_MESSAGE = 4096 };

/* The associated data. It is not sent, but it keeps a request from passing for a reply. */
static const uint8_t REQUEST[] = "request", REPLY[] = "reply";

/* A real program takes its key from a secure store. */
static const uint8_t KEY[16] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 };
