//! MPI-IO.

/// Runs a job once with each component for collective access.
macro_rules! with_each_fcoll {
    ($program:literal) => {
        concat!(
            "for name in individual vulcan dynamic dynamic_gen2; do on 3 --mca fcoll $name ",
            $program,
            "; done"
        )
    };
}

cases! {
    lost_writes_fail: with_each_fcoll!("./file_full_disk");
    #[ignore = "needs root"]
    writes_to_a_full_disk_fail: concat!(
        "mkdir small; unshare -m bash -c 'mount -t tmpfs -o size=48k none small; ",
        with_each_fcoll!("./file_full_disk small"),
        "'"
    );
    atomic_writes_do_not_mix: "on 3 ./file_atomic";
    failed_opens_harm_nothing: "on 3 ./file_open_close";
    gaps_keep_their_data: "on 3 ./file_gaps
        on 3 --mca fbtl_posix_max_tmpbuf_size 1000 ./file_gaps";
    any_name_opens: "for name in sm lockedfile individual; do
        mkdir $name; on 2 --mca sharedfp $name --wdir $PWD/$name $PWD/./file_names; done";
    offsets_pass_4_gib: "for name in sm lockedfile; do
        on 3 --mca sharedfp $name ./file_large_offsets; done";
    preallocating_keeps_data: "on 2 ./file_preallocate";
    reads_do_not_leak: "on 3 ./file_read_leak";
    reads_stop_at_the_end: with_each_fcoll!("./file_read_past_end");
    shared_pointer_follows_the_view: "for name in sm lockedfile individual; do
        on 2 --mca sharedfp $name ./file_shared_pointer; done";
    overlapping_and_empty_views: "on 3 ./file_odd_views";
    bad_arguments_are_refused: "on 3 ./file_bad_arguments";
    random_views_match_a_model: "on 4 ./file_random_views 120 1";
    random_views_match_with_other_components: "
        on 2 --mca sharedfp lockedfile ./file_random_views 60 2
        on 3 --mca fcoll dynamic ./file_random_views 60 3
        on 3 --mca fcoll dynamic_gen2 --mca io_ompio_num_aggregators 2 ./file_random_views 60 4";
    random_views_match_in_small_parts: "on 3 --mca io_ompio_pipeline_buffer_size 50 \
        --mca io_ompio_cycle_buffer_size 70 --mca fbtl_posix_max_tmpbuf_size 64 \
        ./file_random_views 120 33";
}

launches! {
    requests_may_be_freed_and_threaded: "on 1 ./file_requests";
    external32_converts_whole_records: "on 1 ./file_external32";
    files_work_in_a_second_session: "on 1 --mca pml ob1 --mca osc ^ucx ./file_second_session";
    #[ignore = "writes 2 GiB"]
    one_piece_passes_2_gib: "on 3 --mca fcoll vulcan ./file_huge_piece";
}
