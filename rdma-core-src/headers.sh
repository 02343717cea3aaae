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
# One interpreter for all the headers: starting it costs more than the work.
python3 -I - kernel-headers/rdma/*-abi.h kernel-headers/rdma/ib_user_verbs.h kernel-headers/rdma/rdma_user_rxe.h <<'PY'
import os, runpy, sys
for header in sys.argv[1:]:
    sys.argv = ["", header, "include/kernel-abi/" + os.path.basename(header)]
    runpy.run_path("buildlib/make_abi_structs.py")
PY
