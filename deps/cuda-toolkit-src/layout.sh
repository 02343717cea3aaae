#!/bin/sh
# Gives the toolkit in $1/toolkit, with headers in $2 and libraries in $3, the layout that builds expect.
set -eu
prefix=$1 include=$2 lib=$3 cc=$4 cxx=$5
work=$PWD
cd "$prefix"
mkdir -p bin lib/stubs
ln -s "toolkit/$include" include
ln -s lib lib64
for file in toolkit/"$lib"/libcudart.so.* toolkit/"$lib"/libcudart_static.a toolkit/"$lib"/libcudadevrt.a; do
    [ ! -e "$file" ] || ln -s "../$file" lib
    # Wheels lack the name that -lcudart looks for.
    case $file in *.so.*) [ ! -e "$file" ] || ln -sf "../$file" lib/libcudart.so ;; esac
done
# nvcc finds its parts from its own path, so a link will not do.
cat >bin/nvcc <<'SCRIPT'
#!/bin/sh
exec "${0%/*}/../toolkit/bin/nvcc" "$@" -L"${0%/*}/../lib"
SCRIPT
chmod +x bin/nvcc

# Wheels have no driver stubs, so make them from the names in the headers.
stub() {
    grep -ohE "\\b$3[A-Z][A-Za-z0-9_]*" "include/$2" | sort -u | sed 's/.*/void &(void) {}/' |
        "$cc" -shared -fPIC -w -xc - -Wl,-soname,"$1.1" -o "lib/stubs/$1"
}
stub libcuda.so cuda.h cu
[ ! -e include/nvml.h ] || stub libnvidia-ml.so nvml.h nvml

# A host compiler that nvcc rejects should fail now, not minutes into a library.
echo '__global__ void probe() {}' >"$work/probe.cu"
bin/nvcc -ccbin "$cxx" -c "$work/probe.cu" -o "$work/probe.o" || {
    echo "error: this nvcc cannot work with $cxx; set CC and CXX to a compiler that it supports" >&2
    exit 1
}
