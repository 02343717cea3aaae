"""Hands this process over to Marian's own `main`, in the `pymarian` wheel that lies beside it."""

from __future__ import annotations

import os
import re
import signal
import sys

# The other subcommands have no `--cpu-threads`.
ON_A_DEVICE = ("train", "decode", "score", "embed", "evaluate")


def restore_signals() -> None:
    """Python would act on Ctrl-C only when Marian returns, and it ignores a closed pipe."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)


def sets_cpu_threads(argument: str) -> bool:
    path = argument.split("=")[-1]
    if path.endswith((".yml", ".yaml")) and os.path.isfile(path):
        with open(path, "rb") as config:
            # A vocabulary has the same ending, and may be large.
            return bool(re.search(rb"^cpu-threads: *[1-9]", config.read(1 << 16), re.MULTILINE))
    return argument.split("=")[0] == "--cpu-threads"


def device_arguments(arguments: list[str]) -> list[str]:
    """A CPU build takes one thread by default. This one would look for a GPU, and abort."""
    has_gpu = os.path.exists("/dev/nvidiactl") and "GUESSMARIAN_NO_GPU" not in os.environ
    runs_a_model = bool(arguments) and (arguments[0] in ON_A_DEVICE or arguments[0].startswith("-"))
    if has_gpu or not runs_a_model or any(map(sets_cpu_threads, arguments)):
        return []
    return ["--cpu-threads", "1"]


def main() -> None:
    restore_signals()
    sys.path.insert(0, os.path.dirname(__file__))
    import _pymarian

    arguments = sys.argv[1:] + device_arguments(sys.argv[1:])
    sys.exit(_pymarian.main([os.fsencode(argument) for argument in arguments]))


main()
