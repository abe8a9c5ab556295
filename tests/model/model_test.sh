#!/usr/bin/env bash
# shellcheck source=tests/model/times.sh
source "$SOURCE/tests/model/times.sh"
effects=$BUILD/tests/model/effects

# show EFFECT [OPTION...]
show() {
    capture "$softwarp" run "${@:2}" -- "$effects" "$1"
    expect_equal "$status" 0
}

# count EFFECTS [OPTION...]: profiles into counters.csv.
count() {
    local words
    read -ra words <<<"$1"
    capture "$softwarp" profile --csv counters.csv "${@:2}" -- "$effects" "${words[@]}"
    expect_equal "$status" 0
}

# counter KERNEL PATTERN: of the kernel's last launch, the metric whose name matches.
counter() {
    awk -F, -v kernel="$1" -v pattern="$2" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i ~ pattern) column = i }
        $1 == kernel { found = $column }
        END { print found }' counters.csv
}

within() { expect_true "$(value "$1") >= $2 && $(value "$1") <= $3"; }

# recorded PROGRAM BAR TRACED_BAR: holds event times, and then durations. Of each two launches, the second is the case's.
recorded() {
    capture "$softwarp" profile -o out -- "$BUILD/tests/model/$1"
    expect_equal "$status" 0
    expect_recorded "$SOURCE/tests/model/$1.csv" "$2"
    cut -d, -f1 stdout >names
    jq '.operations[] | select(.[0] == "kernel") | (.[8] - .[7]) / 1000' out.json | sed -n 2~2p | paste -d, names - >stdout
    expect_recorded "$SOURCE/tests/model/$1.csv" "$3" 4
}

test_recorded_mechanisms() { recorded mechanisms 8.2 8.8; }
test_recorded_latencies() { recorded latencies 9.7 10.5; }
test_recorded_handovers() { recorded handovers 6.8 7.5; }
test_recorded_tuned() { recorded tuned 8.4 8.8; }
test_recorded_tuned_more() { recorded tuned_more 7.1 7.3; }
test_recorded_everyday() { recorded everyday 9.1 9.2; }
test_recorded_everyday_more() { recorded everyday_more 9.3 10.2; }
# Single cases stay hidden, so that nobody tunes by them.
test_recorded_held_out() { recorded held_out 10.3 11.2 | grep '^mean error'; }

# recorded_hopper SET BAR
recorded_hopper() {
    capture "$softwarp" run -- "$BUILD/tests/model/hopper" "$1"
    expect_recorded "$SOURCE/tests/model/hopper_$1.csv" "$2"
}

test_recorded_hopper_probes() { recorded_hopper probes 10; }
test_recorded_hopper_held_out() {
    recorded_hopper held_out 15 | tail -n 1 | tee summary
    expect_true "$(sed 's/.*worst \([0-9]*\)%.*/\1/' summary) <= 25"
}

# Each metric has a relative and an absolute tolerance, and is right within either.
test_recorded_kernels() {
    capture "$softwarp" profile --csv counters.csv -- "$BUILD/tests/model/kernels"
    expect_recorded "$SOURCE/tests/model/kernels.csv" 4.6
    awk -F, '
        FNR == 1 { for (i = 1; i <= NF; i++) column[FILENAME == "counters.csv", name[i] = $i] = i; next }
        FILENAME == "counters.csv" { for (i = 2; i <= NF; i++) ours[$1, i] = $i; next }
        {
            for (i = 2; i <= NF; i++) {
                mine = ours[$1, column[1, name[i]]]
                if (mine == 0 && $i == 0) continue
                relative = name[i] ~ /t_requests|t_sectors/ ? 0.02 : name[i] ~ /pct|registers/ ? 0 : 0.15
                absolute = name[i] ~ /l1tex.*hit_rate/ ? 10 : name[i] ~ /hit_rate/ ? 15 : name[i] ~ /dram/ ? 2e6 : 0
                off = mine > $i ? mine - $i : $i - mine
                all++
                if (off > relative * $i && off > absolute) { wrong++; print $1, name[i], $i, mine }
            }
        }
        END { print wrong " of " all " are off"; exit all < 400 || wrong > 0.025 * all }
    ' counters.csv "$SOURCE/tests/model/counters.csv"
}

# 32,768 warps read four sectors each, if all goes well.
test_misalignment() {
    count textbook --device g80
    expect_equal "$(counter aligned 'sectors.*op_ld')" $((32768 * 4))
    expect_equal "$(counter misaligned 'sectors.*op_ld')" $((32768 * 32))
    expect_true "$(value misaligned) > 5 * $(value aligned)"
    count textbook --device gt200
    expect_equal "$(counter misaligned 'sectors.*op_ld')" $((32768 * 7))
    expect_true "$(value misaligned) < 2 * $(value aligned)"
}

test_padded_tiles() {
    count textbook --device g80
    expect_equal "$(counter tile_16 shared_op_ld) $(counter tile_17 shared_op_ld)" "32 2"
    count textbook
    expect_equal "$(counter tile_32 shared_op_ld) $(counter tile_33 shared_op_ld)" "32 1"
}

test_counters_cover_every_block() {
    count textbook
    expect_equal "$(counter one_bad_block 'sectors.*op_ld')" $((999 * 4 + 32))
}

test_bandwidth_of_kepler() {
    show bandwidth --device kepler
    local gbps
    gbps="2 * 32 * 1048.576 / $(value wide_copy)"
    expect_true "$gbps > 0.9 * 288 && $gbps < 288.4"
}

# 16 MB take 2 us from L2, 5 from DRAM, 330 over PCIe, and 1,400 by page faults.
test_places_of_memory() {
    show places
    within warm 7 10
    expect_true "$(value evicted) > $(value warm) + 3"
    within pinned 320 350
    within pinned_again 320 350
    within managed 2100 2400
    within managed_again 7 10
    within managed_sent_back 2100 2400
    within managed_prefetched 7 12
}

test_texture_cache() {
    count textures
    expect_equal "$(counter near_texels sectors_op_read)" $((1048576 / 8))
    expect_true "$(counter far_texels sectors_op_read) > 900000 && $(value far_texels) > 1.5 * $(value near_texels)"
}

# A dependent multiply-add takes 4 cycles, and the clock runs at 1,980 MHz.
test_clocks() {
    show clocks
    within chain_cycles $((64000 * 4)) $((64000 * 9 / 2))
    within chain "$(value chain_cycles) / 1980" "$(value chain_cycles) / 1980 + 20"
    within spin 10000 10030
    within nap 500 510
    expect_equal "$(value gave_up)" 1
}

test_children() {
    show children
    within in_turn "4 * ($(value child) - 3)" "5.5 * $(value child)"
    within together "$(value child)" "2 * $(value child)"
}

# The sectors of the rows that lie within the tensor, whose pitch of 400 bytes leaves every other one unaligned.
test_tensor_maps() {
    capture "$softwarp" profile --csv counters.csv -- "$BUILD/tests/isa/tensor_copies"
    expect_equal "$(counter 'store_box<Store2>' t_sectors_op_write)" $((16 * 4 + 16 * 5))
    expect_equal "$(counter 'store_box<Add2>' t_sectors_op_write)" $((6 * (6 * 2 + 6 * 3)))
    # The kernel itself reads 12 more.
    expect_equal "$(counter 'load_box<Load3>' t_sectors_op_read)" $((12 + 3 * 2))
}

# ptxas's counts are in the cubin.
test_registers_without_a_cubin() {
    local name
    for name in pressure pressure_ptx; do
        capture "$softwarp" profile -o $name -- "$BUILD/tests/model/$name"
        expect_equal "$status" 0
    done
    jq -es 'map(.launches) | transpose | all(.[0].blocks_per_sm == .[1].blocks_per_sm and .[0].limiter == .[1].limiter and
        (.[1].registers / .[0].registers - 1 | fabs) < 0.25)' pressure.json pressure_ptx.json
    # An estimate refuses no launch.
    capture "$softwarp" profile -o large -- "$BUILD/tests/model/pressure_ptx" large
    expect_equal "$status $(jq .launches[1].registers large.json)" "0 64"
}

# A trace of an H100 gives an empty kernel 0.9 us.
test_empty_kernel() {
    capture "$softwarp" profile -o out -- "$BUILD/tests/model/pressure"
    jq -e '[.kernels[-1].total_ns, ([.operations[] | select(.[0] == "kernel")][-1] | .[8] - .[7])] | all(. > 800 and . < 1000)' out.json
}

test_recalled_measurements() {
    count again --debug measure-anew
    mv counters.csv anew.csv
    mv stdout anew
    count again
    diff anew.csv counters.csv
    diff anew stdout
    expect_equal "$(awk -F, '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i ~ /sectors.*op_ld/) column = i }
        $1 == "by_parameter" { printf "%s ", $column / 32768 }' counters.csv)" "4 4 32 5 2 1 4 "
}

test_repeatable() {
    local all="textbook places textures children waits" words threads
    read -ra words <<<"$all"
    for threads in 1 4; do
        count "$all" --threads "$threads"
        mv counters.csv "counters$threads"
        mv stdout "profiled$threads"
    done
    diff counters1 counters4
    diff profiled1 profiled4
    capture "$softwarp" run --threads 3 -- "$effects" "${words[@]}"
    diff profiled1 stdout
}

"$1"
