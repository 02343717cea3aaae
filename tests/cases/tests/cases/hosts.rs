//! Which hosts, cores and interfaces a job uses.

/// A script that runs on the machine of `hosts.sh`.
macro_rules! isolated {
    ($script:literal) => {
        concat!(include_str!("../../hosts.sh"), $script)
    };
}

/// A script that has `bound 'CPUS...' [MPIRUN OPTIONS]`, which checks each rank's CPUs in the map
/// for a machine of two packages with four cores.
macro_rules! on_eight_cores {
    ($script:literal) => {
        concat!(
            r#"bound() {
                local expected=$1 found
                shift
                found=$(HWLOC_SYNTHETIC='package:2 core:4 pu:1' mpirun --display map \
                    --runtime-options donotlaunch "$@" true |
                    sed -nE 's/.*Process rank: ([0-9]+) Bound: (.*core:([-0-9,]+).*|(N.A))/\1 \3\4/p' |
                    sort -n | cut -d' ' -f2 | xargs)
                [[ $found = "$expected" ]] || { echo "$*: on $found, not $expected"; return 1; }
            }
            "#,
            $script
        )
    };
}

launches! {
    requests_for_cores_bind: on_eight_cores!(r#"
        printf 'rank 1=localhost slot=2-3\r\nrank 0=localhost slot=5 # last' >ranks
        for more in '' --oversubscribe; do
            bound 'N/A N/A' -n 2 $more
            bound 'N/A N/A' -N 2 $more
            bound '0-1 2-3 4-5' -n 3 --map-by slot:PE=2 $more
            bound '0-1 2-3' -n 2 --map-by core:PE=2 $more
            bound '0 1' -n 2 --map-by node:PE=1 $more
            bound '0-3 4-7' --cpus-per-proc 4 $more
            bound '0-3 4-7' --map-by ppr:1:package $more
            bound '5 2-3' --map-by rankfile:file=ranks $more
            bound '1-2 1-2' --cpu-set 1-2 $more
            bound '3 1' --map-by pe-list=3,1:ordered $more
        done"#);
    variables_ask_for_cores_too: on_eight_cores!(r#"
        for more in '' --oversubscribe; do
            OMPI_MCA_hwloc_base_binding_policy=core bound '0 1' -n 2 $more
            PRTE_MCA_hwloc_default_binding_policy=package bound '0-3' -n 1 $more
            OMPI_MCA_rmaps_default_mapping_policy=slot:PE=2 bound '0-1 2-3' -n 2 $more
            bound '6 7' -n 2 --prtemca hwloc_default_cpu_list 6,7 $more
        done
        PRTE_MCA_rmaps_default_mapping_policy=node bound 'N/A N/A' -n 2 -H localhost --oversubscribe"#);
    a_rankfile_really_pins: r#"
        echo 'rank 0=localhost slot=0' >ranks
        for request in rankfile:file=ranks slot:PE=1; do
            on 1 --map-by $request:hwtcpus grep -E 'Cpus_allowed_list:\s[0-9]+$' /proc/self/status
        done"#;
    each_line_of_a_rankfile_is_a_rank: r#"
        printf 'rank %s=localhost slot=0\n' 0 1 2 >ranks
        [[ $(mpirun -H localhost:1 --oversubscribe --bind-to none --map-by rankfile:file=ranks echo rank | wc -l) = 3 ]]"#;
    a_default_hostfile_is_read: r#"
        echo localhost:37 >hosts
        mpirun --default-hostfile hosts --display allocation -n 1 true | grep slots=37"#;

    hosts_mean_the_same_however_they_are_typed: r#"
        export PRTE_MCA_plm_ssh_agent=false
        RANDOM=6
        typed=(a.invalid A.invalid a.b.invalid jo.e@c.invalid 'n[09-10,7].invalid' '[2001:db8:0::1]')
        meant=(a.invalid a.invalid a.b.invalid c.invalid 'n09.invalid n10.invalid n7.invalid' 2001:db8::1)
        keys=(: ' ' ' slots=') ends=($'\n' $'\r\n' , $' # note\n')
        slots_of() {
            mpirun --runtime-options donotlaunch --display allocation -n 1 "$@" true |
                sed -nE 's/^\s*(\S*(invalid|::1)): slots=([0-9]+).*/\L\1 \3/p' | sort -u
        }
        for _ in {1..10}; do
            list= file= && unset sums && declare -A sums
            for _ in {1..5}; do
                n=$((RANDOM % 6)) slots=$((RANDOM % 9 + 1))
                list+=${typed[n]}${keys[RANDOM % 3]}$slots,
                file+=${typed[n]}${keys[RANDOM % 3]}$slots${ends[RANDOM % 4]}
                for name in ${meant[n]}; do sums[$name]=$((${sums[$name]-0} + slots)); done
            done
            for name in "${!sums[@]}"; do echo $name ${sums[$name]}; done | sort >expected
            printf %s "$file" >hosts
            slots_of --host "$list" | diff expected -
            slots_of --hostfile hosts | diff expected -
        done"#;
    a_mistake_in_the_hosts_is_named: r#"
        export PRTE_MCA_plm_ssh_agent=false
        for line in 'a slot=3' 'a slots=x' 'a slots 4' 'a:2 slots=2' '"a"' 'n[4-1]' 'n[1-999999999]'; do
            printf 'localhost\n\n%s\n' "$line" >mine
            refused 'mine: line 3' mpirun --hostfile mine true
        done
        for list in localhost:2x localhost,4 'n[1-4' 'n[1-9999][1-9999]'; do
            refused "\`$list\`" mpirun --host $list true
        done
        printf 'rank 0=localhost slot=0\nrank 0=localhost slot=1\n' >ranks
        refused 'ranks: line 2' mpirun --map-by rankfile:file=ranks true"#;
    the_number_of_ranks_is_a_number: r#"
        for count in four '' 2x 4294967297; do
            refused "\`$count\`" mpirun -n "$count" true
        done"#;
    a_program_keeps_its_arguments: r#"
        given=(--mca plm x '' $'\xff' -np 3 --personality y --pmixmca)
        cmp <(on 1 printf '%s\n' "${given[@]}") <(printf '%s\n' "${given[@]}")
        mkdir echo
        [[ $(on 1 --wdir echo echo one) = one ]]
        printf -- '-n 1 echo 123' >programs
        [[ $(mpirun --app programs) = 123 ]]"#;
    a_program_takes_many_arguments: r#"
        [[ $(on 1 sh -c 'echo $# ${40000}' sh $(seq 40000)) = '40000 40000' ]]"#;
    a_flux_job_of_several_nodes_stops: r#"
        export FLUX_URI=local:///absent PATH=$PWD:$PATH
        printf '#!/bin/sh\necho $NODES\n' >flux
        chmod +x flux
        NODES=2 refused 'Flux job has more than one node' on 1 true
        FLUX_JOB_NNODES=2 refused 'Flux job has more than one node' on 1 true
        NODES=1 on 2 true
        FLUX_JOB_NNODES=1 on 2 true
        NODES=2 on 3 --host localhost:3 true"#;

    #[ignore = "needs root"]
    dotted_names_stay_apart: isolated!(r#"
        plug_in
        a=gpu.rack1.example b=gpu.rack2.example
        printf '%s\n' $a $b $b >hosts
        printf 'rank 0=%s slot=0\nrank 1=%s slot=0\n' $b jo.e@$a >ranks
        for REPORTED in '' gpu first.example; do
            export REPORTED
            placed "$a $a $b" --host $a:2,$b:1
        done
        unset REPORTED
        placed "$b jo.e@$a" --map-by rankfile:file=ranks
        placed "$a $b $b" --map-by seq:file=hosts
        PBS_ENVIRONMENT=1 PBS_JOBID=1 PBS_NODEFILE=hosts placed "$a $b $b"
        PBS_ENVIRONMENT=1 PBS_JOBID=1 PBS_NODEFILE=hosts placed "$b" --host $b
        placed 'jo.e@a.example jo.e@b.example' --host jo.e@a.example,jo.e@b.example"#);
    #[ignore = "needs root"]
    this_machine_is_known_by_its_own_names_only: isolated!(r#"
        plug_in
        placed 'here here here here first.other.example' \
            --host first,FIRST.example,10.77.0.1,::1,first.other.example
        hostname first
        printf '127.0.0.1 localhost\n10.77.0.1 first.example\n' >names
        mount --bind names /etc/hosts
        placed 'here first.other.example' --host first.example,first.other.example"#);
    #[ignore = "needs root"]
    a_list_and_a_file_mean_the_same: isolated!(r#"
        plug_in
        while IFS='|' read -ru 3 typed expected; do
            printf '\xef\xbb\xbf%s\r\n# the end' "$typed" >hosts
            placed "$expected" --host "$typed"
            placed "$expected" --hostfile hosts
        done 3<<'FORMS'
n[09-10,7]:1|n09 n10 n7
a 2,A:1,b slots=1|a a a b
[2001:DB8:0::1]:2,2001:db8::1,[::1]:1|2001:db8::1 2001:db8::1 2001:db8::1 here
FORMS"#);
    #[ignore = "needs root"]
    ranks_are_numbered_as_the_command_says: isolated!(r#"
        plug_in
        placed 'a here b' --host a,localhost,b
        placed 'a b b b' --host a:1,b:3 --map-by node
        show='echo $OMPI_COMM_WORLD_RANK $HOST'
        placed 'a b a' -H a -n 1 sh -c "$show" : -H b -n 1 sh -c "$show" : -H a -n 1"#);
    #[ignore = "needs root"]
    a_host_outside_the_allocation_is_refused: isolated!(r#"
        echo first.example >allocated
        printf 'first.example\nother.example\n' >hosts
        PBS_ENVIRONMENT=1 PBS_JOBID=1 PBS_NODEFILE=allocated refused other.example mpirun --hostfile hosts true"#);
    #[ignore = "needs root"]
    an_lsf_job_uses_its_hosts: isolated!(r#"
        plug_in
        printf '%s\n' first b.example b.example >hosts
        LSB_MCPU_HOSTS='first 1 b.example 2 ' placed 'here b.example b.example'
        LSB_HOSTS='first b.example b.example' placed 'here b.example b.example'
        LSB_DJOB_HOSTFILE=hosts placed 'here b.example b.example'
        LSB_MCPU_HOSTS='first 3' placed 'here here here'
        printf 'first 0\nb.example 0\n' >cpus
        LSB_MCPU_HOSTS='first 1 b.example 1' LSB_AFFINITY_HOSTFILE=cpus placed 'here here here' -H localhost:3"#);
    #[ignore = "needs root"]
    other_hosts_need_an_interface: isolated!(r#"
        refused 'no network interface reaches them' mpirun --host a.example,localhost true
        [[ ! -e dialled ]]
        placed 'here here' --host first,::1"#);
    #[ignore = "needs root"]
    hosts_of_one_name_exchange_messages: isolated!(r#"
        plug_in
        REPORTED=first.example on 3 --host localhost:2,far.example:2 ./listeners host localhost"#);
    #[ignore = "needs root"]
    a_job_runs_over_ipv6: isolated!(r#"
        plug_in 2001:db8::
        on 2 --host 2001:db8::1,far.example ./listeners host far.example
        on 2 ./listeners"#);
    #[ignore = "needs root"]
    a_local_job_can_add_a_host: isolated!(r#"
        plug_in
        on 2 ./listeners add-host far.example host far.example"#);
    #[ignore = "needs root"]
    chosen_interfaces_win: isolated!(r#"
        plug_in
        refused 'beyond loopback' on 1 --mca btl_tcp_if_include near ./listeners
        on 1 --mca btl_tcp_if_include lo --prtemca prte_if_include lo ./listeners"#);
}

cases! {
    #[ignore = "needs root"]
    a_local_job_listens_on_loopback: isolated!(r#"
        unset UCX_NET_DEVICES
        on 2 ./listeners
        plug_in
        on 2 ./listeners
        PRTE_ALLOW_RUN_AS_ROOT=1 PRTE_ALLOW_RUN_AS_ROOT_CONFIRM=1 timeout 20 ./listeners"#);
    #[ignore = "needs root"]
    a_local_job_spawns_on_another_host: isolated!(r#"
        unset UCX_NET_DEVICES
        plug_in
        on 2 --host localhost:2,far.example ./listeners host far.example 2>&1 | tee said
        ! grep ERROR said"#);
}
