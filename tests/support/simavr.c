/* Lends simavr's core to a test: the whole state goes in, and comes back out. */
#include <string.h>
#include <simavr/sim_avr.h>

avr_t *make_core(const char *device)
{
    avr_t *core = avr_make_mcu_by_name(device);
    core->ramend = 0xFFFE;
    avr_init(core);
    core->log = LOG_NONE;
    return core;
}

void burn(avr_t *core, unsigned address, const uint8_t *code, unsigned size)
{
    memcpy(core->flash + address, code, size);
}

/* Runs from *pc until it is at `stop`, or for `steps` instructions. Returns the cycles. */
long advance(avr_t *core, uint8_t *data, unsigned size, unsigned *pc, unsigned stop, long steps)
{
    avr_cycle_count_t began = core->cycle;
    memcpy(core->data, data, size);
    for (int bit = 0; bit < 8; bit++) core->sreg[bit] = data[R_SREG] >> bit & 1;
    core->state = cpu_Running;
    for (core->pc = *pc; core->pc != stop && steps && core->state == cpu_Running; steps--)
        avr_run(core);
    memcpy(data, core->data, size);
    data[R_SREG] = 0;
    for (int bit = 0; bit < 8; bit++) data[R_SREG] |= (core->sreg[bit] != 0) << bit;
    *pc = core->pc;
    return (long)(core->cycle - began);
}
