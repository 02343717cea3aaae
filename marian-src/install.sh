#!/bin/sh
# Marian has no usable install target. Fills the stage $1 of the prefix $2, for version $3.
set -eu
stage=$1 prefix=$2 version=$3
mkdir -p "$stage/bin" "$stage/lib/pkgconfig" "$stage/include/marian"
find build -maxdepth 1 -type f -perm -u+x \( -name 'marian*' -o -name 'spm_*' \) -exec cp -t "$stage/bin" {} +
find build -name 'lib*.a' -exec cp {} "$stage/lib" \;

# Some headers are generated into the build directory.
for dir in src build/src; do
    (cd $dir && find . -type f \( -name '*.h' -o -name '*.hh' -o -name '*.hpp' -o -name '*.inc' -o -name '*.inl' \) \
        -exec cp --parents -t "$stage/include/marian" {} +)
done

# The headers mean the same only under the same macros and instruction sets.
recorded() { tr ' ' '\n' <"build/src/CMakeFiles/$1"; }
compile=$(recorded marian.dir/flags.make | grep -E '^-(D|m|I|pthread)' |
    sed -E "s|^-I$(pwd -P)(/build)?/src|-I$prefix/include/marian|" | grep -v "^-I$(pwd -P)" | tr '\n' ' ')
link=$(recorded marian_decoder.dir/link.txt | grep -E '^(-l|-pthread|-Wl,-rpath|-Wl,--[a-z]+-group)|\.(a|so)$' |
    sed -E "s|^[^/].*/(lib[^/]*\.a)$|$prefix/lib/\1|; s|^$(pwd -P)/.*/|$prefix/lib/|" | tr '\n' ' ')
cat >"$stage/lib/pkgconfig/marian.pc" <<PC
Name: marian
Description: Marian NMT, built by hpc-src
Version: $version
Cflags: -std=c++17 $compile
Libs: $link
PC
