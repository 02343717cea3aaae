#!/bin/sh
# Generates NCCL's headers and kernel sources with its own rules and scripts.
set -eu
prefix=$1 cuda_version=$2 kernels=$3 blackwell=$4
printf '%s\n' 'generated: $(INCTARGETS) $(GIT_VERSION_FILE) $(PKGDIR)/$(PKGTARGET)' >src/generated.mk
make -C src -f Makefile -f generated.mk generated BUILDDIR="$PWD/build" PREFIX="$prefix" CUDA_VERSION="$cuda_version"
python3 src/device/generate.py build/gensrc "$kernels"
python3 src/device/symmetric/generate.py build/gensrc/symmetric "$kernels" "$blackwell"
# Files with no kernel in them exist only for upstream's dependency pass.
grep -L -e DEFINE_ -e __global__ -e ncclDevFuncTable build/gensrc/*.cu build/gensrc/symmetric/*.cu | xargs rm -f
