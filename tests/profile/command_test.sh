#!/usr/bin/env bash
# How the command treats the program, and the user's files.
# shellcheck disable=SC2016
# shellcheck source=tests/profile/common.sh
source "$SOURCE/tests/profile/common.sh"

test_status_and_streams() {
    profile sh -c 'cat; "$0" launches; exit 42' "$workload" <<<"in"
    expect_equal "$status $(<stdout)" "42 in"
    expect_json out.json '[.outcome.status, .summary.launches]' '[42,1]'
    local signals=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    profile "${signals[@]}"
    expect_output "$("${signals[@]}")"
    expect_text stderr "No work on the GPU"
}

test_bad_ends() {
    ulimit -c 0
    local how
    for how in 'abort 134 [0,6,true,3]' 'kill 137 [0,9,true,3]' 'exit 7 [7,0,true,3]' 'fault 7 [7,0,false,4]' 'spin 7 [7,0,false,3]'; do
        read -r -a how <<<"$how"
        profile --csv out.csv "$workload" end "${how[0]}"
        expect_equal "$status" "${how[1]}"
        expect_json out.json '[.outcome.status, .outcome.signal, .outcome.complete, .summary.launches]' "${how[2]}"
        if [[ ${how[0]} == fault ]]; then expect_text out.csv "plain,,,"; fi
    done
    expect_text stderr "The work of 1 call had not ended"
}

test_work_in_flight_at_exit() {
    profile "$workload" launches 2000
    expect_json out.json '[.outcome.complete, .summary.launches]' '[true,2000]'
}

test_signal_is_passed_on() {
    "$softwarp" profile -o out "$workload" end pause >stdout 2>stderr &
    await grep -q paused stdout
    kill -TERM $!
    wait $! || status=$?
    expect_equal "$status" 143
    expect_json out.json '[.outcome.signal, .summary.launches]' '[15,3]'
}

test_control_c() {
    : >terminal
    # shellcheck disable=SC2094
    { await grep -q paused terminal && printf '\003'; } |
        env --default-signal=INT script -qec "exec $(printf '%q ' "$softwarp" profile -o out "$workload" end pause)" /dev/null >terminal || status=$?
    expect_equal "$status" 130
    expect_json out.json '[.outcome.signal, .summary.launches]' '[2,3]'
}

test_bad_outputs_are_refused_first() {
    mkdir folder.html
    touch program
    local options
    for options in '-o absent/name' '-o folder' '--csv absent/name.csv' '--csv .' '--csv ./out.json' '--csv='; do
        # shellcheck disable=SC2086
        profile $options touch started
        expect_equal "$status" 125
        expect_message
        [[ ! -e started && ! -e out.json ]]
    done
    profile --csv program ./program
    expect_message "would replace the program"
    TMPDIR=absent profile touch started
    expect_message "Set TMPDIR"
}

test_failure_keeps_old_reports() {
    profile --csv out.csv "$workload" launches
    cksum out.* >before
    profile --csv out.csv false
    expect_equal "$status" 1
    expect_message "no report was written"
    profile ./absent
    expect_equal "$status" 127
    expect_message "cannot run './absent'"
    # The journal fits, and the trace does not.
    (ulimit -f 130 && profile --csv out.csv "$workload" launches 200 && expect_equal "$status" 125)
    expect_message "cannot write 'out.trace.json'"
    cksum out.* | cmp - before
}

test_full_journal() {
    profile sh -c 'ulimit -f 200; exec "$0" launches 2000' "$workload"
    expect_equal "$status" 125
    expect_text stderr "cannot write its journal"
    expect_json out.json '[.outcome.status, .outcome.complete, .summary.launches > 0]' '[0,false,true]'
}

test_names_of_outputs() {
    mkdir folder
    ln -s folder/real.json linked.json
    install -m 640 /dev/null folder/real.json
    profile -o linked.html --csv /dev/stdout sh -c 'echo first; "$0" launches' "$workload"
    expect_equal "$(cut -d, -f1 stdout | xargs)" "first kernel plain"
    expect_json folder/real.json .summary.launches 1
    expect_equal "$(stat -c %a folder/real.json)" 640
    profile -o folder/ "$workload" launches
    [[ -L linked.json && -s linked.trace.json && -s folder/softwarp-profile.html ]]
}

test_run_records_nothing() {
    run "$workload" pipeline
    expect_clean ""
    expect_equal "$(find . -type f | sort | xargs)" "./stderr ./stdout"
}

"$1"
