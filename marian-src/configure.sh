#!/bin/sh
# Runs the CMake $1 with the options after $2, and fails unless Marian then defines each macro in $2.
set -eu
cmake=$1 macros=$2
shift 2

# Marian asks git for its revision, and source from a directory or an archive has no history.
if [ ! -d .git ]; then
    git init --quiet --template=
    GIT_AUTHOR_DATE=2000-01-01T00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00Z \
        git -c user.name=none -c user.email=none -c commit.gpgsign=false -c core.hooksPath=/dev/null \
        commit --quiet --allow-empty --message 'No history'
fi
# A checkout's own build directory would bring its settings along.
rm -rf build
# Marian would now clone every submodule that the index names, with its large test suites.
git read-tree --empty
"$cmake" -S . -B build -G 'Unix Makefiles' -Wno-dev "$@"

for macro in $macros; do
    grep -q -e "-D$macro" build/src/CMakeFiles/marian.dir/flags.make || {
        echo "error: Marian's CMake did not find all that it was given: $macro is not defined" >&2
        exit 1
    }
done
