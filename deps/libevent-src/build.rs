//! Builds the two libevent libraries that PMIx and Open MPI use.

use hpc_build::{Autotools, Tuning};

const OPTIONS: &str = "--disable-openssl --disable-samples --disable-libevent-regress --disable-debug-mode \
    --disable-gcc-warnings --disable-doxygen-doc --enable-thread-support";

fn main() {
    hpc_build::run(|recipe| {
        let unused = [
            "lib/libevent.la",
            "lib/libevent_extra.la",
            "*/libevent.pc",
            "*/libevent_extra.pc",
            "bin/*",
        ];
        // The TCP transport polls the event loop; the buffering layers are never on a message's path.
        let tuning = Tuning::new().optimize("-O1", ["buffer*", "evutil*", "listener.c"]);
        recipe.step(Autotools::new().args(OPTIONS.split_whitespace()).omit(unused).tuning(tuning));
        recipe
            .package("libevent_core")
            .header("event2/event.h")
            .link(["event_core", "event_pthreads"])
            .private_symbols();
        Ok(())
    });
}
