#!/bin/sh
# Marian has no usable install target. Fills the stage $1 from the build directory $2.
set -eu
stage=$1 build=$2
mkdir -p "$stage/bin" "$stage/lib/pkgconfig" "$stage/include/marian"
find "$build" -maxdepth 1 -type f -perm -u+x \( -name 'marian*' -o -name 'spm_*' \) -exec cp -t "$stage/bin" {} +
find "$build" -name 'lib*.a' -exec cp {} "$stage/lib" \;

# Some headers are generated into the build directory.
for dir in src "$build/src"; do
    (cd "$dir" && find . -type f \( -name '*.h' -o -name '*.hh' -o -name '*.hpp' -o -name '*.inc' -o -name '*.inl' \) \
        -exec cp --parents -t "$stage/include/marian" {} +)
done
