/* A counter that a reset or a loss of power cannot turn back, in two pages of an nRF51's flash.
 *
 * Each boot appends a record to one page. When that is full, the other page is erased, so the
 * newest record always survives. A record that was half written fails its check, and its number
 * was never used.
 */
#include "boot_count.h"

#define NVMC_READY (*(volatile uint32_t *)0x4001E400)
#define NVMC_CONFIG (*(volatile uint32_t *)0x4001E504)
#define NVMC_ERASE_PAGE (*(volatile uint32_t *)0x4001E508)
#define ERASED UINT32_C(0xFFFFFFFF)
enum { READ_ONLY, MAY_WRITE, MAY_ERASE };

typedef struct { uint32_t count, inverted; } record;
enum { RECORDS_A_PAGE = 1024 / sizeof(record) };
static volatile record *const pages = (volatile record *)0x3F800;

static void change_flash(uint32_t permission, volatile uint32_t *word, uint32_t value)
{
    NVMC_CONFIG = permission;
    *word = value;
    while (!NVMC_READY)
        ;
    NVMC_CONFIG = READ_ONLY;
}

static int is_whole(const volatile record *r) { return r->count == ~r->inverted; }

uint32_t count_boot(void)
{
    uint32_t count = 0;
    unsigned at, newest = 0;
    for (at = 0; at < 2 * RECORDS_A_PAGE; at++)
        if (is_whole(&pages[at]) && pages[at].count > count) {
            count = pages[at].count;
            newest = at;
        }

    /* The next blank record in that page, or else the start of the other page. */
    at = newest + 1;
    while (at % RECORDS_A_PAGE && (pages[at].count & pages[at].inverted) != ERASED)
        at++;
    at %= 2 * RECORDS_A_PAGE;
    if (at % RECORDS_A_PAGE == 0)
        change_flash(MAY_ERASE, &NVMC_ERASE_PAGE, (uintptr_t)&pages[at]);

    if (++count == ERASED)
        return 0;
    change_flash(MAY_WRITE, &pages[at].count, count);
    change_flash(MAY_WRITE, &pages[at].inverted, ~count);
    return is_whole(&pages[at]) && pages[at].count == count ? count : 0;
}
