/* seq N | mpirun stdin_large N [READER]: the reading rank sees 1 to N, once each and in order. */
#include "check.h"

int main(int argc, char **argv)
{
    long last = atol(argv[1]), seen = 0, value;
    start();
    if (me == (argc > 2 ? atoi(argv[2]) : 0)) {
        while (!wrong && scanf("%ld", &value) == 1) {
            seen++;
            EXPECT(value == seen, "line %ld of stdin reads %ld", seen, value);
        }
        EXPECT(wrong || seen == last, "stdin ended after %ld of %ld lines", seen, last);
    }
    return finish();
}
