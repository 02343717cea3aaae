#!/bin/sh
# In a sandbox: boots the kernel among the packages $1, with a Soft-RoCE device and the directory $2
# as /job. There it runs the shell code $3, with UCX held to verbs.
set -eu
packages=$1
root=$(mktemp -d)
trap 'rm -rf "$root" "$root.cpio"' EXIT
kernel=$(echo "$packages"/boot/vmlinuz-*)
version=${kernel##*/vmlinuz-}
cp -a "$2" "$root/job"
mkdir "$root/bin" "$root/dev" "$root/proc" "$root/sys" "$root/tmp" "$root/etc"
cp "$(command -v busybox)" "$(command -v rdma)" "$root/bin"
echo 'root:x:0:0::/:/bin/sh' >"$root/etc/passwd"
ldd "$root/bin/rdma" "$root"/job/bin/* "$root"/job/libexec/* 2>/dev/null | grep -o '[[:space:]]/lib[^ ]*' | sort -u |
    xargs cp -L --parents -t "$root"

modules=lib/modules/$version
mkdir -p "$root/$modules"
for name in ib_core ib_uverbs ib_cm iw_cm rdma_cm rdma_ucm configfs rdma_rxe udp_tunnel ip6_udp_tunnel crc32_generic dummy; do
    find "/usr/$modules" -name "$name.ko*" -exec cp {} "$root/$modules" \;
done

printf '%s\n' "$3" >"$root/job.sh"
cat >"$root/init" <<'INIT'
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm /dev/pts
mount -t devpts devpts /dev/pts
hostname guest
depmod
modprobe -a crc32_generic dummy rdma_rxe rdma_ucm
ip link set lo up
ip address add 10.77.0.1/24 dev dummy0
ip link set dummy0 up
rdma link add rxe0 type rxe netdev dummy0
ulimit -l unlimited
export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any
export UCX_TLS=rc_verbs,ud_verbs UCX_NET_DEVICES=rxe0:1
sh -e /job.sh
echo "job ended with $?; packets $(cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts)"
poweroff -f
INIT
chmod +x "$root/init"
(cd "$root" && find . | busybox cpio -o -H newc >"$root.cpio" 2>/dev/null)
qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 2G -nographic -nic none -no-reboot \
    -kernel "$kernel" -initrd "$root.cpio" -append 'console=ttyS0 quiet panic=-1' </dev/null
