#!/bin/sh
# Readies the tree for a CMake that builds in $1.
set -eu

# Marian asks git for its revision, and source from a directory or an archive has no history.
if [ ! -d .git ]; then
    git init --quiet --template=
    GIT_AUTHOR_DATE=2000-01-01T00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00Z \
        git -c user.name=none -c user.email=none -c commit.gpgsign=false -c core.hooksPath=/dev/null \
        commit --quiet --allow-empty --message 'No history'
fi
# Marian would now clone every submodule that the index names, with its large test suites.
git read-tree --empty
# Asks CMake to describe its targets.
mkdir -p "$1/.cmake/api/v1/query"
touch "$1/.cmake/api/v1/query/codemodel-v2"
