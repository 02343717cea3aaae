#!/bin/sh
# Lays out include/ in the source tree as rdma-core's CMake would.
set -eu
mkdir -p include/infiniband include/rdma include/kernel-abi include/valgrind
ln -s ../ccan ../util ../kernel-headers/linux include
cp -R kernel-headers/rdma/. librdmacm/rdma_*.h librdmacm/rsocket.h include/rdma
cp libibverbs/*.h librdmacm/acm.h librdmacm/ib.h providers/*/*dv.h providers/mlx5/mlx5_api.h \
    kernel-headers/rdma/*_user_ioctl_verbs.h include/infiniband
for tool in drd memcheck; do
    cp "buildlib/fixup-include/valgrind-$tool.h" "include/valgrind/$tool.h"
done
# The providers embed the kernel's types, and need each as a macro `_STRUCT_<name>` for its body.
for header in kernel-headers/rdma/*-abi.h kernel-headers/rdma/ib_user_verbs.h kernel-headers/rdma/rdma_user_rxe.h; do
    perl -0777 -ne '
        s{/\*.*?\*/|//[^\n]*}{ }gs;
        while (/^(struct|union)\s+(\w+)\s*(\{(?:[^{}]++|(?3))*\})([^;]*);/gm) {
            print "#define _STRUCT_$2 ", "$1 $3$4" =~ tr/\n/ /r, "\n";
        }' "$header" >"include/kernel-abi/${header##*/}"
done
