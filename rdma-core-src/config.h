/* What rdma-core's CMake would find on Linux with glibc and GCC or Clang. */
#define HAVE_BUILTIN_CLZ 1
#define HAVE_BUILTIN_CLZL 1
#define HAVE_BUILTIN_TYPES_COMPATIBLE_P 1
#define HAVE_FULL_SYMBOL_VERSIONS 1
#define HAVE_FUNC_ATTRIBUTE_ALWAYS_INLINE 1
#define HAVE_FUNC_ATTRIBUTE_IFUNC 1
#define HAVE_ISBLANK 1
#define HAVE_STATEMENT_EXPR 1
#define HAVE_TYPEOF 1
#define HAVE_WORKING_IF_H 1
#define PACKAGE_VERSION "@VERSION@"
#define SIZEOF_LONG __SIZEOF_LONG__
#define STREAM_CLOEXEC "e"

/* Try ioctl() and fall back to write(), so that old kernels work. */
#define VERBS_IOCTL_ONLY 0
#define VERBS_WRITE_ONLY 0

#define IBVERBS_PABI_VERSION 34
#define VERBS_PROVIDER_SUFFIX "-rdmav34.so"

/* Relative to the library, so that a copy in a bundle finds the providers beside it. */
#define VERBS_PROVIDER_DIR "$ORIGIN/libibverbs"
#define IBV_CONFIG_DIR ({ \
	static char dir[4096]; \
	Dl_info self; \
	dladdr(dir, &self); \
	snprintf(dir, sizeof(dir), "%.*s../etc/libibverbs.d", \
		 (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname); \
	dir; \
})

/* These belong to the host. */
#define RDMA_CDEV_DIR "/dev/infiniband"
#define RS_CONF_DIR "/etc/rdma/rsocket"
#define IBACM_PORT_FILE "/run/ibacm.port"
#define IBACM_SERVER_PATH "/run/ibacm.sock"
