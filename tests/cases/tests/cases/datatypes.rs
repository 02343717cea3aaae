//! Derived datatypes.

cases! {
    unaligned_blocks: "on 2 ./unaligned_blocks";
    corners_of_the_type_calls: "on 1 ./type_corners";
    random_types_on_two_ranks: "on 2 ./random_types 1 500";
    random_types_in_collectives: "on 4 ./random_types 1001 150 collective";
}

launches! {
    // Small fragments on several links overtake each other. Data goes one way at a time, since
    // links that both ranks open at once can get crossed.
    random_types_over_tcp: "on 2 --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo \
        --mca btl_tcp_links 4 --mca btl_tcp_eager_limit 1000 --mca btl_tcp_rndv_eager_limit 1000 \
        --mca btl_tcp_max_send_size 1501 ./random_types 2001 300 broadcast";
}
