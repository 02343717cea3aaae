//! Point-to-point messages, requests and sessions.

cases! {
    testall_succeeds_when_all_went_well: "on 1 ./testall_success";
    a_restarted_send_carries_new_data: "on 2 ./send_restart";
    a_buffered_send_without_space_fails_cleanly: "on 2 ./bsend_no_space";
    a_long_message_stays_inside_a_short_buffer: "on 2 ./overrun";
    every_completion_reports_a_truncation: "on 2 ./truncated";
    every_completion_reports_a_truncation_with_threads: "on 1 ./truncated threads";
    a_null_request_has_the_empty_status: "on 1 ./empty_status";
    an_isendrecv_may_be_freed: "on 2 ./freed_isendrecv";
    requests_outlive_their_communicator: "on 2 ./freed_communicator";
    neighbourhood_collectives_leave_messages_alone: "on 3 ./neighbour_tags";
    partitioned_messages_arrive_whole: "on 3 ./partitioned";
    threads_share_and_restart_requests: "on 2 ./threaded_requests";
    threads_work_in_a_session: "on 2 ./threaded_requests session";
    sessions_work_in_turn: "on 2 ./sessions '()()()'";
    sessions_work_while_an_info_object_outlives_them: "on 2 ./sessions 'i()()f'";
    sessions_overlap_each_other_and_the_world: "on 2 ./sessions '()((]I)(F)()'";
    sessions_work_without_a_launcher: "timeout 60 ./sessions '()(I)F()'";
    many_waiting_sends_arrive_in_order: "on 2 ./flood";
    create_group_leaves_messages_alone: "on 3 ./create_group";
    idup_overlaps_other_collectives: "on 3 ./idup";
    an_added_error_class_is_its_own_class: "on 1 ./added_error_class";
    memory_hooks_hear_of_freed_memory: "on 1 ./memory_hooks";
}

launches! {
    a_long_message_stays_inside_a_short_buffer_over_tcp:
        "on 2 --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo ./overrun";
    a_long_message_stays_inside_a_short_buffer_without_single_copy:
        "on 2 --mca pml ob1 --mca smsc ^cma ./overrun";
    a_restarted_send_carries_new_data_over_tcp:
        "on 2 --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo ./send_restart";
    sessions_work_in_turn_over_tcp:
        "on 2 --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo ./sessions '()()'";
}
