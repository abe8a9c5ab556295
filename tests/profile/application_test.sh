#!/usr/bin/env bash
# The host's own time, managed memory and hidden waits. These times follow from the profile; tests/timeline has recorded ones.
# shellcheck source=tests/profile/common.sh
source "$SOURCE/tests/profile/common.sh"

# expect_within VALUE LEAST MOST
expect_within() { (($1 >= $2 && $1 <= $3)) || fail "$1 is not from $2 to $3"; }

# The sleeps come to 60 ms. On a busy machine, some of that may pass for waiting for a processor.
test_host_time() {
    profile "$application" starved sleeps
    expect_within "$(<stdout)" 40000 200000
    expect_json out.json '[.summary.makespan_ns < 1e5, .with_host.summary.makespan_ns > 40e6]' '[true,true]'
    expect_json out.json '.with_host | [.findings[0].kind, .findings[0].saving_ns > 0.95 * .summary.makespan_ns]' '["host_work",true]'
    expect_text stderr "at application.cu:$(grep -n 'site: starved' "$here/application.cu" | cut -d: -f1) in"
    mv out.json first.json
    profile "$application" starved sleeps
    cmp <(jq 'del(.with_host)' first.json) <(jq 'del(.with_host)' out.json)
    capture "$softwarp" diff first.json out.json --fail-above 0
    expect_equal "$status" 0
    run "$application" starved sleeps
    expect_within "$(<stdout)" 40000 200000
    profile --host-time off "$application" starved sleeps
    expect_within "$(<stdout)" 10 100
    expect_json out.json .with_host null
}

test_our_time_is_not_the_hosts() {
    SOFTWARP_CACHE_DIR=$scratch/cold profile "$application" starved polls
    expect_json out.json '.with_host.host_ns < 4e6' true
}

test_tables() {
    profile --stats "$application" starved sleeps
    expect_json out.json '[.calls[] | select(.name | test("Launch|DeviceSync|Malloc")) | [.name, .count, .total_ns > 0]] | sort' \
        '[["cudaDeviceSynchronize",4,true],["cudaLaunchKernel",3,true],["cudaMalloc",1,false]]'
    grep -qE '^cudaMalloc +1 +- ' stderr
    if [[ $(jq -c .annotations out.json) == '[]' ]]; then needs "NVTX header in the CUDA toolkit"; fi
    expect_json out.json '[.with_host.ranges[] | [.name, .count, .least_ns > 8e6]]' '[["step",3,true],["read input",3,true]]'
    expect_json out.json '[(.ranges[0].work_ns - .summary.kernel_ns | fabs) < 5, .ranges[1].work_ns]' '[true,0]'
    expect_text stderr '"read input"'
}

test_short_names_differ() {
    profile "$application" names
    expect_json out.json '[.kernels[].short_name] | [(unique | length), map(length < 60 and test("^for_each<")), map(test("scale"))]' \
        '[3,[true,true,true],[true,false,false]]'
    expect_json out.json '[.sites[].function | select(test("for_each"))]' '[]'
}

# moves VARIANT TRANSFERS: each kind of transfer, with its bytes in pieces of 64 KB.
moves() {
    profile --host-time off "$application" managed "$1"
    expect_equal "$status" 0
    expect_json out.json '[.transfers[] | select(.bytes > 0) | "\(.name): \(.bytes / 65536)"] | sort | join(", ")' "\"$2\""
    mv stdout profiled
    SOFTWARP_HOST_TIME=off run "$application" managed "$1"
    expect_clean "$(<profiled)"
}

test_managed_memory() {
    moves faults 'page faults device to host: 192, page faults host to device: 192'
    expect_within "$(sed -n 2p stdout)" 1200 1300
    mv out.json faults.json
    moves prefetches 'prefetch device to host: 192, prefetch host to device: 192'
    expect_json out.json '[.findings[] | select(.kind == "managed_faults")]' '[]'
    expect_json faults.json ".findings[0] | [.kind, (.saving_ns / ($(jq -s '.[0].summary.makespan_ns - .[1].summary.makespan_ns' faults.json out.json)) - 1 | fabs) < 0.1]" \
        '["managed_faults",true]'
    moves peeks 'page faults device to host: 4, page faults host to device: 66'
    moves stays 'page faults device to host: 1, page faults host to device: 64'
    moves read_mostly 'page faults host to device: 64'
    local variant
    for variant in prefers_host accessed_by; do
        moves $variant ''
        expect_within "$(tail -1 stdout)" 85 120
    done
}

test_hidden_waits() {
    local pair early
    for pair in launch:lazy_loading load:module_loading unload:module_unloading stack:local_memory_growth; do
        profile "$application" waits "${pair%:*}" early
        expect_json out.json "[.findings[] | select(.kind == \"${pair#*:}\")]" '[]'
        early=$(jq .summary.makespan_ns out.json)
        profile "$application" waits "${pair%:*}"
        expect_json out.json "(.summary.makespan_ns - $early) as \$lost | [.findings[] | select(.kind != \"small_grid\") |
            [.kind, (.saving_ns / \$lost - 1 | fabs) < 0.05]]" "[[\"${pair#*:}\",true]]"
        expect_json out.json '[.calls[] | select(.total_ns > .count * (.most_ns // 0) + 1)]' '[]'
    done
    CUDA_MODULE_LOADING=EAGER profile "$application" waits launch
    expect_json out.json '[.findings[] | select(.kind == "lazy_loading")]' '[]'
}

"$1"
