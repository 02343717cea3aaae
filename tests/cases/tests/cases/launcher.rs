//! The launcher's streams, limits and clean-up.

/// A script in which `far` is like `on`, with every rank under a daemon on another "host", and
/// `both` has the first rank here and the rest there.
macro_rules! with_a_daemon {
    ($script:literal) => {
        concat!(
            r#"printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >remote; chmod +x remote
            export PRTE_MCA_plm_ssh_agent=$PWD/remote
            far() { on "$1" --host far.invalid:16 "${@:2}"; }
            both() { on "$1" --host "localhost:1,far.invalid:$(($1 - 1))" "${@:2}"; }
            "#,
            $script
        )
    };
}

launches! {
    input_arrives_intact: "seq 200000 | on 2 ./stdin_large 200000
        seq 200000 >numbers; on 2 --stdin 1 ./stdin_large 200000 1 <numbers";
    input_reaches_another_host: with_a_daemon!("head -c 3000000 /dev/urandom >data
        far 1 cmp - data <data
        cat data | far 1 sh -c 'dd bs=1000 status=none | cmp - data'");
    input_reaches_every_rank: with_a_daemon!("head -c 3000000 /dev/urandom >data
        on 3 --stdin all cmp - data <data
        both 3 --stdin all cmp - data <data");
    ranks_that_ignore_input_hold_up_no_other: with_a_daemon!(r#"seq 400000 >data
        rank='case $PMIX_RANK in
            1) cmp - data && touch done ;;
            2) until [ -e done ]; do sleep 0.1; done ;;
            *) exec <&-; until [ -e done ]; do sleep 0.1; done ;;
            esac'
        on 16 --stdin all sh -c "$rank" <data; rm done
        both 3 --stdin all sh -c "$rank" <data"#);
    unread_input_stays_unread: with_a_daemon!("truncate -s 50M data
        for job in on far; do
            { $job 1 sleep 0.5; left=$(wc -c); } <data; ((left > 45000000))
        done");
    closed_input_is_empty: "on 1 cat <&- >out; test ! -s out";
    a_rank_copies_input_to_output: with_a_daemon!("head -c 3000000 /dev/urandom >data
        head -c 9000000 /dev/zero >>data
        for job in on far; do $job 1 dd bs=4096 status=none <data | cmp - data; done");

    unfinished_lines_stay_in_their_stream: r#"
        on 1 sh -c 'printf a; sleep 0.2; echo b >&2; sleep 0.2; printf "c\nd"' >out 2>err
        printf 'ac\nd' | cmp - out; echo b | cmp - err"#;
    lines_of_ranks_do_not_mix: r#"
        on 3 sh -c 'yes $PMIX_RANK$PMIX_RANK$PMIX_RANK$PMIX_RANK | head -n 50000' >out
        for rank in 0 1 2; do test "$(grep -cx "$rank\{4\}" out)" = 50000; done"#;
    a_terminal_shows_a_prompt: r#"job='printf Name:; until [ -e seen ]; do sleep 0.1; done'
        on_terminal() { BASH_ENV= python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' timeout 60 "$@"; }
        on_terminal mpirun -n 1 sh -c "$job; touch answered" |
            { read -rN 5 prompt; test $prompt = Name:; touch seen; cat; }
        test -e answered"#;
    output_files_are_complete: r#"{ seq 200000; printf end; } >data
        on 2 --output file=log:nocopy sh -c 'cat data; cat data >&2'
        for file in log.*.{0,1}.{out,err}; do cmp data "$file"; done"#;
    output_waits_for_a_nonblocking_pipe: "seq 100000 >data
        { dd oflag=nonblock count=0 status=none; on 1 cat data; } | { sleep 1; cmp - data; }";
    unread_output_holds_the_rank_back: with_a_daemon!(r#"
        for job in on far; do
            $job 1 sh -c 'seq 2000000 >&2; touch done' 2>&1 |
                { sleep 1; test ! -e done; wc -l >lines; }
            test "$(<lines)" = 2000000; rm done
        done"#);
    the_last_words_of_a_failing_rank_arrive: with_a_daemon!(r#"seq 9000 >data
        rank='[ $PMIX_RANK = 0 ] || exec sleep 30; cat data >&2; exit 3'
        for job in on far; do
            refused 9000 $job 2 sh -c "$rank" >log
            grep -x '[0-9]\+' refusal | cmp - data
        done"#);
    xml_output_is_escaped: r#"on 1 --output xml echo 'a&b<é' >out
        grep -qF '>a&amp;b&lt;é&#010;</stdout>' out"#;
    lost_output_is_a_failure: with_a_daemon!(r#"
        full() { "$@" >/dev/full; }
        refused 'No space left' full on 1 echo a
        refused 'No space left' full on 1 printf a
        refused 'No space left' full far 2 yes
        status=0; on 1 sh -c 'echo a >&2' 2>/dev/full || status=$?; test $status = 1
        touch file; refused 'cannot write' on 1 --output file=file/log echo a"#);
    a_closed_pipe_ends_the_job: with_a_daemon!(r#"
        for job in on far; do
            status=0; $job 2 yes 2>err | head -n 1 || status=$?
            test $status = 141; test ! -s err
        done"#);
}

launches! {
    the_soft_limit_on_files_is_raised_for_the_launcher_only: with_a_daemon!(r#"ulimit -Sn 48
        for job in on far; do
            $job 16 sh -c 'ulimit -n' >limits; test "$(grep -cx 48 limits)" = 16
        done"#);
    three_files_a_rank_are_enough: "ulimit -n 134; on 31 true";
    a_low_hard_limit_on_files_is_named: with_a_daemon!("ulimit -n 48
        for job in on far; do refused 'ulimit -Hn' $job 16 true; done");
    a_missing_directory_is_named: "refused /missing on 1 --wdir /missing true";
    error_reports_are_text: r#"refused MPI_ABORT on 1 ./ending abort
        tr -d '\0' <refusal | cmp - refusal"#;

    directories_keep_their_mode: "mkdir -m 711 logs; on 1 --output file=logs/log echo a
        test $(stat -c %a logs) = 711";
    a_system_server_spares_the_files_of_others: "touch mine
        export PRTE_ALLOW_RUN_AS_ROOT=1 PRTE_ALLOW_RUN_AS_ROOT_CONFIRM=1
        mkfifo alive; timeout 60 prte --system-server --keepalive 0 <alive >log &
        exec 3>alive; until grep -q ready log; do kill -0 $!; sleep 0.1; done; exec 3>&-
        wait; test -e mine";
    segments_bear_the_whole_name_of_their_job: r#"
        on 2 sh -c './ending finalize | grep -F "$PMIX_NAMESPACE"'"#;
    #[ignore = "needs root"]
    containers_with_one_process_id_do_not_meet: r#"mkdir tmp; export TMPDIR=$PWD/tmp
        contained() { timeout 60 unshare --pid --fork --kill-child --mount-proc "$@"; }
        job='echo $PMIX_NAMESPACE $PMIX_SERVER_TMPDIR >$0; until [ -e $1 ]; do sleep 0.1; done'
        contained mpirun -n 1 sh -c "$job; test -d \$PMIX_SERVER_TMPDIR" first gone & first=$!
        until [ -s first ]; do sleep 0.1; done
        contained mpirun -n 1 sh -c "$job" second first; touch gone; wait $first
        test "$(cat first second | tr ' ' '\n' | sort -u | wc -l)" = 4"#;

    a_remote_rank_spawns_again: with_a_daemon!("far 1 ./spawned five_children >out
        test $(grep -c 'child is done' out) = 5");
    a_failed_job_ends_only_those_connected_to_it: r#"
        ends() { local status=0; on 1 ./spawned $1 >out || status=$?; test $status = $2; }
        ends child_dies 137; ends child_dies_unheard 137; ends parent_aborts 3
        ends child_dies_later 137; grep 'parent is done' out"#;
    a_spawn_fails_if_the_child_never_joins: "on 2 ./spawned child_is_no_mpi_program";
}

cases! {
    reconnect: "on 1 ./reconnect";
    finalize_while_connected: "on 1 ./spawned five_stay_connected; on 1 ./spawned five_stay_merged";
    many_clients_share_a_port: "on 4 ./many_clients";
    a_singleton_leaves_nothing: "mkdir tmp
        for how in finalize exit abort kill; do
            status=0; TMPDIR=$PWD/tmp ./ending $how >files || status=$?
            case $how$status in finalize0 | exit3 | abort3 | kill137) ;; *) exit 1 ;; esac
            if grep sm_segment files; then exit 1; fi
        done
        rmdir tmp";
    a_singleton_sees_its_children_out: "mkdir tmp; export TMPDIR=$PWD/tmp
        export PRTE_ALLOW_RUN_AS_ROOT=1 PRTE_ALLOW_RUN_AS_ROOT_CONFIRM=1
        export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
        timeout 60 ./spawned child_is_slow >out; grep 'child is done' out
        timeout 60 ./spawned five_children >out; test $(grep -c 'child is done' out) = 5
        rmdir tmp";
}
