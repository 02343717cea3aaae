# Stand-ins for the compiler and Libtool. A record is the working directory and then each
# argument, all ended by NUL.

# Writes the record where the output would go, which also tells make that the output exists.
record() {
    record_previous= record_output=
    for record_arg; do
        case $record_previous:$record_arg in
        -o:*) record_output=$record_arg; break ;;
        *.c) record_arg=${record_arg##*/}; record_output=${record_arg%.c}.o ;;
        esac
        record_previous=$record_arg
    done
    printf '%s\0' "$PWD" "$@" >"$record_output"
    # Makefiles may count on the directory in which Libtool keeps shared libraries.
    case " $* " in *" -rpath "*) mkdir -p .libs ;; esac
}

# When compiling or linking, the compiler's name ends this call and starts one of `record`.
libtool() {
    case " $* " in
    *" --mode=install "*)
        record_count=0
        while [ -e "$HPC_SRC_INSTALLS/$$-$record_count" ]; do record_count=$((record_count + 1)); done
        printf '%s\0' "$PWD" "$@" >"$HPC_SRC_INSTALLS/$$-$record_count"
        ;;
    esac
}
