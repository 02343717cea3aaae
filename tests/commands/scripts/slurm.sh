#!/bin/sh
# In a sandbox: starts a one-node Slurm on loopback, and runs its arguments as a shell script.
set -eu
mount -t tmpfs tmpfs /run
mkdir /run/state /run/spool /run/munge
# Slurm resolves no name on a host whose only address is loopback's.
ip link add name near type veth peer name far
ip address add 10.77.0.1/24 dev near
ip link set near up

echo 127.0.0.1 localhost first >/run/hosts
mount --bind /run/hosts /etc/hosts
# Debian's packages make these names when they are installed.
mkdir /run/sbin
for program in /usr/sbin/slurm*-wlm; do
    [ ! -e "$program" ] || ln -s "$program" "/run/sbin/$(basename "$program" -wlm)"
done
mount -t overlay overlay -o lowerdir=/run/sbin:/usr/sbin /usr/sbin

# slurmd uses no control groups here, but would stop if it had to detect their version: the
# sandbox's sysfs has none mounted.
echo CgroupPlugin=cgroup/v1 >/run/cgroup.conf

export SLURM_CONF=/run/slurm.conf
cat >$SLURM_CONF <<CONF
ClusterName=test
SlurmctldHost=first(127.0.0.1)
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
LaunchParameters=use_interactive_step
MailProg=/bin/true
NodeName=first NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=first Default=YES State=UP
CONF
head -c 128 /dev/urandom >/run/munge/key
chmod 600 /run/munge/key
munged --force --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed
slurmctld -D >/run/slurmctld.log 2>&1 &
slurmd -D >/run/slurmd.log 2>&1 &
tries=0
until [ "$(timeout 1 sinfo --noheader --format=%T 2>/dev/null)" = idle ]; do
    [ $((tries += 1)) -lt 50 ] || { cat /run/slurm*.log; exit 1; }
    sleep 0.2
done
sh -euc "$*"
