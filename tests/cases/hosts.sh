# Starts the script again on a machine of its own, first.example, whose network leads nowhere. A
# stand-in for ssh notes its host in the file `dialled`, and runs the command under that name.
[[ ${ISOLATED-} ]] || ISOLATED=1 exec unshare --net --uts --mount bash -c "$BASH_EXECUTION_STRING"
PATH=$PATH:/usr/sbin
mount -t sysfs sysfs /sys
hostname first.example
ip link set lo up
cat >remote <<'SSH'
#!/bin/sh
host=$1
shift
echo "$host" >>"$TMPDIR/dialled"
[ "$host" != far.example ] || enter="nsenter -t $FAR --net --mount --wd=."
exec $enter unshare --uts sh -c "echo '${REPORTED:-${host#*@}}' >/proc/sys/kernel/hostname
    export HOST='$host'; $*"
SSH
chmod +x remote
export PATH=$PWD:$PATH PRTE_MCA_plm_ssh_agent=remote HOST=here

# Gives the machine an interface. At its other end is far.example, the one host with a network apart.
plug_in() {
    mkfifo ready
    unshare --net --mount sh -c 'mount -t sysfs sysfs /sys; echo >ready; exec sleep 300' >&- 2>&- &
    export FAR=$!
    trap 'kill $FAR' EXIT
    read -r <ready
    ip link add name near type veth peer name far netns $FAR
    ip address add "${1:-10.77.0.}1/24" dev near ${1:+nodad}
    ip link set near up
    nsenter -t $FAR --net sh -c "ip address add ${1:-10.77.0.}2/24 dev far ${1:+nodad}
        ip link set far up; ip link set lo up"
    until grep -qx up /sys/class/net/near/operstate &&
        grep -qx up /proc/$FAR/root/sys/class/net/far/operstate; do sleep 0.05; done
}

# placed 'HOST...' [MPIRUN OPTIONS]: the ranks, in order, run on these hosts as ssh was given them.
placed() {
    local expected=$1 found
    shift
    found=$(timeout -k 2 60 mpirun "$@" sh -c 'echo $OMPI_COMM_WORLD_RANK $HOST' | sort -n | cut -d' ' -f2 | xargs)
    [[ $found = "$expected" ]] || { echo "$*: on $found, not on $expected"; return 1; }
}
