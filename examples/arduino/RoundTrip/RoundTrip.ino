#include <avr/sleep.h>
#include <hight.h>

void setup()
{
    // A real sketch takes its key from a secure store, and never repeats a counter.
    const uint8_t key[HIGHT_KEY_BYTES] = {1, 2, 3};
    uint8_t message[] = "round trip passed";
    hight_key schedule;

    Serial.begin(115200);
    hight_set_encrypt_key(&schedule, key);
    for (int way = 0; way < 2; way++) {
        uint8_t counter[HIGHT_BLOCK_BYTES] = {0};
        hight_ctr(&schedule, message, message, sizeof message, counter);
    }
    Serial.println(hight_selftest() == HIGHT_OK ? (const char *)message : "self-test FAILED");
    Serial.flush();
}

void loop()
{
    noInterrupts(); // a sleep that nothing can end stops simavr
    sleep_mode();
}
