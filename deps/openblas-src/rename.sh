#!/bin/sh
# Every function of the wheel starts with `scipy_`. Writes a library of jumps to them without that,
# and a header to match, into the prefix $1 with the compiler $2.
set -eu
lib=$1/lib
sed 's/scipy_//g' scipy_openblas32/include/cblas.h >"$1/include/cblas.h"
{
    echo '.section .note.GNU-stack,"",%progbits'
    echo .text
    nm -D --defined-only "$lib/libscipy_openblas.so" |
        sed -n 's/.* T scipy_\(.*\)/.globl \1; .type \1,%function; \1: jmp scipy_\1@PLT/p'
} >jumps.s
cat >threads.c <<'C'
#include <stdlib.h>

void scipy_openblas_set_num_threads(int);

/* Callers run a thread for each core already, and each would start as many again. */
__attribute__((constructor)) static void one_thread_unless_asked(void) {
    if (!getenv("OPENBLAS_NUM_THREADS")) scipy_openblas_set_num_threads(1);
}
C
"$2" -shared -fPIC -o "$lib/libopenblas.so" -Wl,-soname,libopenblas.so jumps.s threads.c \
    -L"$lib" -lscipy_openblas -Wl,--disable-new-dtags,-rpath,'$ORIGIN'
