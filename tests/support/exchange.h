/* The main function of each end of an exchange. A request is a line of words: the construction,
 * "seal" or "open", and then the key, nonce, associated data, text and tag in hex, each after an x.
 * To "seal", the tag gives only its length. The reply is the new text and the tag, or "refused".
 * A MAC leaves its text as it is. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    uint8_t bytes[2048];
    size_t size;
} field;

typedef struct {
    char name[32];
    int opens;
    field key, nonce, ad, text, tag;
} request;

/* Changes the text and the tag. Returns 0 to refuse. */
static int serve(request *r);

static int read_field(field *f)
{
    char word[2 * sizeof f->bytes + 2];
    if (scanf("%4097s", word) != 1)
        return 0;
    for (f->size = 0; word[2 * f->size + 1]; f->size++)
        sscanf(word + 2 * f->size + 1, "%2hhx", &f->bytes[f->size]);
    return 1;
}

static void print_field(const field *f, char end)
{
    putchar('x');
    for (size_t at = 0; at < f->size; at++)
        printf("%02x", f->bytes[at]);
    putchar(end);
}

int main(void)
{
    static request r;
    char action[8];
    while (scanf("%31s %7s", r.name, action) == 2) {
        if (!(read_field(&r.key) && read_field(&r.nonce) && read_field(&r.ad)
              && read_field(&r.text) && read_field(&r.tag)))
            return 1;
        r.opens = !strcmp(action, "open");
        if (serve(&r)) {
            print_field(&r.text, ' ');
            print_field(&r.tag, '\n');
        } else {
            puts("refused");
        }
    }
    return 0;
}
