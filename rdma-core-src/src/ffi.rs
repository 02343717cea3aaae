//! The raw C API of `infiniband/verbs.h` and `rdma/rdma_cma.h`.

#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod generated {
    include!(env!("HPC_SRC_BINDINGS"));
}

pub use generated::*;
use std::ffi::c_int;

/// The data-path calls are inline in C: each jumps to the provider's own version.
macro_rules! provider_calls {
    ($($name:ident = $operation:ident($object:ident: $kind:ty $(, $arg:ident: $type:ty)*);)*) => {$(
        #[doc = concat!("See `", stringify!($name), "(3)`.")]
        ///
        /// # Safety
        /// As for the C function: every pointer must be valid.
        pub unsafe fn $name($object: $kind $(, $arg: $type)*) -> c_int {
            // SAFETY: the object is valid, and libibverbs fills every operation of its context.
            unsafe { (*(*$object).context).ops.$operation.unwrap_unchecked()($object $(, $arg)*) }
        }
    )*};
}

provider_calls! {
    ibv_poll_cq = poll_cq(cq: *mut ibv_cq, entries: c_int, completions: *mut ibv_wc);
    ibv_req_notify_cq = req_notify_cq(cq: *mut ibv_cq, solicited_only: c_int);
    ibv_post_send = post_send(qp: *mut ibv_qp, request: *mut ibv_send_wr, bad: *mut *mut ibv_send_wr);
    ibv_post_recv = post_recv(qp: *mut ibv_qp, request: *mut ibv_recv_wr, bad: *mut *mut ibv_recv_wr);
    ibv_post_srq_recv = post_srq_recv(srq: *mut ibv_srq, request: *mut ibv_recv_wr, bad: *mut *mut ibv_recv_wr);
}
