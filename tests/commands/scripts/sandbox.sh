#!/bin/sh
# Inside new namespaces: lays the unpacked packages $1 over /usr, then runs the other arguments.
set -eu
mount -t overlay overlay -o "lowerdir=$1/usr:/usr" /usr
mount -t tmpfs tmpfs /dev/shm
mount -t sysfs sysfs /sys
hostname first
ip link set lo up
shift
# The first process of a namespace gets no default signal handling, so the job must not be it.
PATH=$PATH:/usr/sbin "$@"
