#!/usr/bin/env bash
# shellcheck source=tests/model/times.sh
source "$SOURCE/tests/model/times.sh"
programs=$BUILD/tests/timeline

# scenario VARIANT [OPTION...]
scenario() {
    capture "$softwarp" run "${@:2}" -- "$programs/scenarios" "$1"
    expect_equal "$status" 0
    [[ ! -s stderr ]] || fail "stderr is not empty"
}

test_copies() {
    run "$programs/copies"
    expect_recorded "$SOURCE/tests/timeline/copies.csv" 2.5
}

test_streams() {
    run "$programs/streams"
    expect_recorded "$SOURCE/tests/timeline/streams.csv" 2.9
}

test_constants() {
    scenario constants
    expect_recorded "$SOURCE/tests/timeline/constants.csv" 2.7
}

test_managed_probes() {
    run "$programs/managed_probes"
    expect_recorded "$SOURCE/tests/timeline/managed_probes.csv" 25
}

# The host's own code counts as long as it took beside the H100.
test_managed_apps() {
    local recording=$SOURCE/tests/timeline/managed_apps.csv
    run "$programs/managed_apps"
    awk -F, 'NR == FNR { host[$1] = $4; next } { print $1 "," $2 + host[$1] }' "$recording" stdout >sums
    mv sums stdout
    expect_recorded "$recording" 12
}

test_same_in_every_run() {
    scenario mixed --threads 1
    local first
    first=$(<stdout)
    expect_equal "$(wc -l <stdout)" 5
    for threads in 4 1 4; do
        for way in mixed dawdling; do
            scenario "$way" --threads "$threads"
            expect_clean "$first"
        done
    done
    capture "$softwarp" profile -- "$programs/scenarios" mixed
    expect_output "$first"
}

# Between the events there are also an event's own time, and one kernel's start and end.
test_clocks_agree_with_events() {
    CUDA_MODULE_LOADING=EAGER scenario clocks
    expect_true "$(value events) - $(value stamps) > 2 && $(value events) - $(value stamps) < 5"
}

test_work_that_waits_for_the_host() {
    for threads in 1 4; do
        scenario held_up --threads "$threads"
        expect_true "$(value beside) > 0.98 * $(value alone) && $(value beside) < 1.02 * $(value alone)"
        expect_true "$(value held) > $(value beside) + 0.9 * $(value alone)"
    done
}

test_every_way_to_wait_for_the_host() {
    for threads in 1 4; do
        scenario waiting --threads "$threads"
        for way in barriers counting function value; do
            expect_true "$(value $way) > 0.98 * $(value alone) && $(value $way) < 1.02 * $(value alone)"
        done
    done
}

test_long_work_is_waited_for() {
    scenario crowded_before
    expect_true "$(value beside) > 2 * $(value alone)"
    local first
    first=$(<stdout)
    for threads in 1 2 4; do
        scenario crowded --threads "$threads"
        expect_clean "$first"
    done
}

# 160,000 more launches would take 10 MB if each kept only 64 bytes.
test_bounded_memory() {
    scenario endless
    expect_true "$(value kilobytes | tail -1) - $(value kilobytes | head -1) < 8000"
}

test_a_thread_for_each_device() {
    scenario threads --gpus 2
    expect_true "$(value first) / $(value second) > 0.99 && $(value first) / $(value second) < 1.01"
}

# 16 MB take 331 us at 50.7 GB/s, and 45 us at 370. The third generation of PCIe has a quarter of the fifth's rate.
test_links() {
    scenario links --gpus 2
    for name in upload via_host; do expect_true "$(value $name) > 320 && $(value $name) < 350"; done
    expect_true "$(value prefetch) > 460 && $(value prefetch) < 520"
    expect_true "$(value peer) > 45 && $(value peer) < 55"
    scenario links --gpus 2 --set pcie_generation=3 --set pcie_lanes=8
    expect_true "$(value upload) > 8 * 330 && $(value upload) < 8 * 335"
}

makespan() {
    "$softwarp" profile --device "$1" -o run -- "$BUILD/samples/issue_order" "$2" >stdout 2>stderr
    jq .summary.makespan_ns run.json
}

# In one queue only a stream's last kernel overlaps the next stream's first, so 12 kernels take the time of 9.
test_issue_order() {
    expect_true "$(makespan fermi depth) > 2.7 * $(makespan fermi breadth)"
    expect_true "$(makespan kepler depth) < 1.1 * $(makespan kepler breadth)"
}

"$1"
