/* Installs an encrypted image, but only after all of it has passed its check.
 *
 * The image is too large for RAM, so it is read twice, a page at a time. That is safe only if
 * nobody can change it between the two readings. Lock bits must keep the application, and any
 * programmer, from reading the boot section, since the keys are in its code.
 */
#include <avr/boot.h>
#include <avr/eeprom.h>

#include "aes_128.h"
#include "aes_128_cmac.h"
#include "console.h"

/* An image is this header, then the encrypted pages, and then the tag of both. */
typedef struct {
    uint8_t counter[AES_128_BLOCK_BYTES];
    uint8_t pages;
} header;
enum { MOST_PAGES = (E2END + 1 - sizeof(header) - AES_128_CMAC_TAG_BYTES) / SPM_PAGESIZE };

extern const uint8_t image[];
static uint8_t page[SPM_PAGESIZE];

static void read_page(uint8_t number)
{
    eeprom_read_block(page, image + sizeof(header) + number * sizeof page, sizeof page);
}

/* The keys are built in, so each function's first argument is null. */
static int is_genuine(const header *h)
{
    aes_128_cmac_state state;
    if (h->pages > MOST_PAGES || aes_128_cmac_init(0, &state) != AES_128_CMAC_OK
        || aes_128_cmac_update(0, &state, (const uint8_t *)h, sizeof *h) != AES_128_CMAC_OK)
        return 0;
    for (uint8_t number = 0; number < h->pages; number++) {
        read_page(number);
        if (aes_128_cmac_update(0, &state, page, sizeof page) != AES_128_CMAC_OK)
            return 0;
    }
    eeprom_read_block(page, image + sizeof *h + h->pages * sizeof page, AES_128_CMAC_TAG_BYTES);
    return aes_128_cmac_final_verify(0, &state, page) == AES_128_CMAC_OK;
}

static void write_page(uint16_t address)
{
    boot_page_erase(address);
    boot_spm_busy_wait();
    for (uint8_t at = 0; at < sizeof page; at += 2)
        boot_page_fill(address + at, page[at] | page[at + 1] << 8);
    boot_page_write(address);
    boot_spm_busy_wait();
}

int main(void)
{
    header h;
    eeprom_read_block(&h, image, sizeof h);
    if (!is_genuine(&h))
        stop("image refused\n");
    else {
        for (uint8_t number = 0; number < h.pages; number++) {
            read_page(number);
            aes_128_ctr(0, page, page, sizeof page, h.counter);
            write_page(number * sizeof page);
        }
        boot_rww_enable();
        __asm__("jmp 0");
    }
}
