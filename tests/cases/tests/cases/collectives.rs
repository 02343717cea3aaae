//! Collectives, reductions and one-sided calls.

/// A script that has `on_two_nodes`, which puts two ranks on each of two names for this machine.
macro_rules! with_two_nodes {
    ($script:literal) => {
        concat!(
            r#"
            cat >ssh <<'SSH'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec unshare --uts sh -c "echo $host >/proc/sys/kernel/hostname; $*"
SSH
            chmod +x ssh
            on_two_nodes() {
                on 4 --host a.example:2,b.example:2 --prtemca plm_ssh_agent "$PWD/ssh" \
                    --bind-to none --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any \
                    -x UCX_NET_DEVICES=lo "$@"
            }
            "#,
            $script
        )
    };
}

cases! {
    neighbors_on_short_rings: "on 1 ./neighbors; on 2 ./neighbors; on 4 ./neighbors";
    every_operation_on_every_type: "on 3 ./reductions";
    random_collectives: "on 5 ./collectives 1 800";
    columns_of_a_matrix: "on 5 ./columns";
    objects_freed_before_their_request: "on 4 ./freed_early";
    accumulates_in_a_created_window: "on 2 ./accumulates created";
    accumulates_in_an_allocated_window: "on 2 ./accumulates allocated";
}

launches! {
    // The masks end at AVX, AVX2 and AVX-512. What the processor lacks is left out.
    operations_at_each_vector_level: "on 1 --mca op ^avx ./reductions
        for mask in 0x1f 0x3f 0x33f; do on 1 --mca op_avx_support $mask ./reductions; done";
    accumulates_in_a_dynamic_window: "on 2 ./accumulates dynamic";
    window_outlives_its_attach_limit: "on 2 ./attach_limit";
    window_is_read_during_an_attach: "on 2 ./attach_meanwhile";
    ranks_outside_a_topology: "on 2 ./topology_maps";
    broadcast_of_columns_on_many_ranks: "on 16 ./columns";

    #[ignore = "needs root"]
    columns_across_nodes: with_two_nodes!("on_two_nodes ./columns");
    #[ignore = "needs root"]
    random_collectives_across_nodes: with_two_nodes!("
        on_two_nodes --map-by node ./collectives 1 500
        on_two_nodes --map-by node ./random_types 5001 150 collective");
}
