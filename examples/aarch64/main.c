#include <stdio.h>

#include "../round_trip.h"

int main(void)
{
    int works = round_trip();
    puts(works ? "round trip passed" : "round trip FAILED");
    return !works;
}
