#!/bin/sh
# In a sandbox: makes a second host that cannot see the store $1, and runs the other arguments, for
# which 10.77.0.1 is this host and 10.77.0.2 that one.
set -eu
store=$1
shift
mount -t tmpfs tmpfs /run
mkfifo /run/ready
unshare --mount --net --uts sh -euc '
    hostname second
    mount -t sysfs sysfs /sys
    mount -t tmpfs tmpfs /dev/shm
    mount -t tmpfs tmpfs "$0"
    echo >/run/ready
    exec sleep infinity' "$store" &
second=$!
read -r _ </run/ready
ip link add name near type veth peer name far netns $second
ip address add 10.77.0.1/24 dev near
ip link set near up
nsenter -t $second -n sh -c 'ip address add 10.77.0.2/24 dev far; ip link set far up; ip link set lo up'
until grep -qx up /sys/class/net/near/operstate && nsenter -t $second -m grep -qx up /sys/class/net/far/operstate; do
    sleep 0.1
done

# As ssh does, it joins its arguments, and hands them to a shell with a fresh environment.
cat >/run/remote <<SCRIPT
#!/bin/sh
shift
exec nsenter -t $second -m -n -u env -i PATH=/usr/bin:/bin HOME=/root sh -c "\$*"
SCRIPT
chmod +x /run/remote
PRTE_MCA_plm_ssh_agent=/run/remote "$@"
