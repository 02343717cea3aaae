//! Answers that every configure script would reach on Linux with glibc 2.17 or later.
//!
//! Each spares a compiler run, and together they are about half of all probes. A test asks the
//! real compiler about each positive one.

const HEADERS: &str = "aio.h alloca.h arpa/inet.h complex.h ctype.h dirent.h dlfcn.h endian.h err.h errno.h
    execinfo.h fcntl.h grp.h ieee754.h ifaddrs.h inttypes.h langinfo.h libgen.h limits.h locale.h malloc.h
    memory.h mntent.h net/ethernet.h net/if.h netdb.h netinet/in.h netinet/ip.h netinet/tcp.h paths.h poll.h
    pthread.h pty.h pwd.h regex.h sched.h semaphore.h signal.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h
    stdio.h stdlib.h string.h strings.h sys/auxv.h sys/cdefs.h sys/epoll.h sys/eventfd.h sys/fcntl.h sys/ioctl.h
    sys/ipc.h sys/mman.h sys/mount.h sys/param.h sys/prctl.h sys/ptrace.h sys/queue.h sys/resource.h sys/select.h
    sys/sendfile.h sys/shm.h sys/socket.h sys/stat.h sys/statfs.h sys/statvfs.h sys/syscall.h sys/time.h
    sys/timerfd.h sys/types.h sys/uio.h sys/un.h sys/utsname.h sys/vfs.h sys/wait.h syslog.h termios.h time.h
    ucontext.h ulimit.h unistd.h utmp.h wchar.h linux/ethtool.h linux/sockios.h";

const FUNCTIONS: &str = "accept4 asprintf atexit clearenv clock_gettime connect epoll_create1 epoll_ctl eventfd
    execve fcntl ffs ffsl fileno_unlocked fork getegid geteuid gethostbyname getifaddrs getnameinfo getpagesize
    getprotobynumber getpwuid getservbyname gettimeofday htonl inet_ntop inet_pton isatty malloc_trim memalign
    mkfifo mkstemp mmap mremap nanosleep nl_langinfo on_exit openat pipe pipe2 poll posix_fallocate
    posix_memalign preadv process_vm_readv ptrace ptsname putenv putwc pwritev regexec regfree remove
    sched_getaffinity sched_setaffinity select sendfile setenv setlocale setpgid setrlimit setsid shmat shmget
    sigaction signal snprintf socketpair splice statfs statvfs strcasecmp strftime strncasecmp strnlen strsep
    strsignal strtok_r strtoll sysconf syslog tcgetpgrp timerfd_create umask uname unsetenv uselocale usleep
    vasprintf vsnprintf vsyslog waitpid";

const DECLARATIONS: &str = "AF_INET6 AF_UNSPEC PF_INET6 PF_UNSPEC IPPROTO_TCP SOL_SOCKET SO_KEEPALIVE TCP_KEEPCNT
    TCP_KEEPIDLE TCP_KEEPINTVL RLIMIT_AS RLIMIT_CORE RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_NOFILE RLIMIT_NPROC
    RLIMIT_STACK SIOCETHTOOL SYS_brk SYS_madvise SYS_mremap SYS_munmap MADV_REMOVE POSIX_MADV_DONTNEED
    _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN _SC_PAGESIZE _SC_PAGE_SIZE";

const STRUCTS: &str = "addrinfo ethtool_cmd ifreq in6_addr linger sockaddr_in sockaddr_in6 sockaddr_storage sockaddr_un";

/// The types of each size on a 64-bit target. Each is aligned to its size.
const SIZES: [(usize, &str); 4] = [
    (1, "char,_Bool,bool,int8_t,uint8_t"),
    (2, "short,int16_t,uint16_t,sa_family_t"),
    (4, "int,unsigned int,float,int32_t,uint32_t,pid_t,mode_t,socklen_t,wchar_t"),
    (
        8,
        "long,unsigned long,long long,double,void *,int64_t,uint64_t,intptr_t,uintptr_t,size_t,ssize_t,ptrdiff_t,\
        off_t,time_t,pthread_t",
    ),
];

/// These belong to other systems. Saying so also keeps out compatibility packages such as libbsd.
const FOREIGN_HEADERS: &str = "afunix.h crt_externs.h db.h hostLib.h ioLib.h libutil.h mach/mach.h mach/mach_host.h
    mach/mach_init.h mach/mach_time.h mach_init.h malloc_np.h minix/config.h ndbm.h net/uio.h netinet/in6.h port.h
    pthread_np.h shlwapi.h sockLib.h stropts.h sys/cpuset.h sys/devpoll.h sys/endian.h sys/event.h sys/sockio.h
    sys/synch.h sys/sysctl.h sys/thr.h sys/tree.h syslimits.h ucred.h util.h xlocale.h";
const FOREIGN_FUNCTIONS: &str = "_NSGetEnviron __syscall clz clzl cpuset_getaffinity cpuset_setaffinity dbm_open dbopen
    fls flsl gethrtime getpeereid getpeerucred issetugid mach_absolute_time port_create printstack regcmp
    shl_load strncpy_s sysctl";

/// Libtool does not run, so what these probes find is never used.
const UNUSED: &str = "lt_cv_ar_at_file=no lt_cv_archive_cmds_need_lc=no lt_cv_archive_cmds_need_lc_CXX=no
    lt_cv_dlopen_self=yes lt_cv_dlopen_self_static=no lt_cv_nm_interface=BSD lt_cv_path_mainfest_tool=no
    lt_cv_prog_compiler_c_o=yes lt_cv_prog_compiler_c_o_CXX=yes lt_cv_prog_compiler_pic_works=yes
    lt_cv_prog_compiler_pic_works_CXX=yes lt_cv_prog_compiler_rtti_exceptions=no
    lt_cv_prog_compiler_static_works=no lt_cv_prog_compiler_static_works_CXX=no
    lt_cv_shlibpath_overrides_runpath=no lt_cv_sys_global_symbol_pipe= lt_cv_sys_max_cmd_len=65536
    am_cv_prog_cc_c_o=yes am_cv_prog_tar_pax=none am_cv_prog_tar_ustar=none ac_cv_prog_cc_g=yes ac_cv_prog_cxx_g=yes";

fn sized_types() -> impl Iterator<Item = (usize, &'static str)> {
    let known = SIZES.into_iter().filter(|_| cfg!(target_pointer_width = "64"));
    known.flat_map(|(size, names)| names.split(',').map(move |name| (size, name)))
}

/// The answers as a `CONFIG_SITE` script.
pub fn site_script() -> String {
    let mut script = UNUSED.to_owned();
    let mut answer = |kind: &str, subject: &str, value: &str| {
        let subject = subject.replace('*', "p").replace(['/', '.', ' '], "_");
        script += &format!("\nac_cv_{kind}_{subject}={value}");
    };
    for (kind, subjects, value) in [
        ("header", HEADERS, "yes"),
        ("header", FOREIGN_HEADERS, "no"),
        ("func", FUNCTIONS, "yes"),
        ("func", FOREIGN_FUNCTIONS, "no"),
        ("have_decl", DECLARATIONS, "yes"),
        ("type_struct", STRUCTS, "yes"),
    ] {
        subjects.split_whitespace().for_each(|subject| answer(kind, subject, value));
    }
    for (size, name) in sized_types() {
        answer("sizeof", name, &size.to_string());
        answer("alignof", name, &size.to_string());
        // Whether `bool` exists depends on the headers that a probe includes.
        if name != "bool" {
            answer("type", name, "yes");
        }
    }
    script + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn the_compiler_agrees_with_every_answer() {
        let each = |list: &str, line: &dyn Fn(&str) -> String| {
            list.split_whitespace().map(line).collect::<String>()
        };
        let mut program =
            each(HEADERS, &|header| format!("#include <{header}>\n")) + "int main(void) {\n";
        program +=
            &each(FUNCTIONS, &|name| format!("{{ void *volatile used = (void *) {name}; }}\n"));
        program += &each(DECLARATIONS, &|name| format!("(void) {name};\n"));
        program += &each(STRUCTS, &|name| format!("(void) sizeof(struct {name});\n"));
        for (size, name) in sized_types() {
            program += &format!(
                "_Static_assert(sizeof({name}) == {size} && _Alignof({name}) == {size}, \"\");\n"
            );
        }
        let dir = tempfile::tempdir().unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-D_GNU_SOURCE", "-w", "-xc", "-", "-o"]).arg(dir.path().join("probe"));
        hpc_store::process::capture_with_input(&mut cc, &(program + "}\n")).unwrap();
    }
}
