//! The raw C API of `ucp/api/ucp.h`.

#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated")]
mod generated {
    include!(env!("HPC_SRC_BINDINGS"));
}

pub use generated::*;

/// Creates a context. In C this is an inline function, which bindgen skips.
///
/// # Safety
/// As for the C function: `params` and `context` must be valid, and `config` valid or null.
pub unsafe fn ucp_init(
    params: *const ucp_params_t,
    config: *const ucp_config_t,
    context: *mut ucp_context_h,
) -> ucs_status_t {
    // SAFETY: the caller upholds the same contract.
    unsafe { ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, params, config, context) }
}
