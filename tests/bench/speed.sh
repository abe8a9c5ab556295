#!/usr/bin/env bash
# speed.sh [PART...]: softwarp's speed beside its peers, as ratios of one run. docs/performance.md describes the parts.
# Run it from the project's root, after ./dev build. POCL_PREFIX and INTEL_PREFIX name conda environments with the peers.
# ONE_CORE=1 holds all to one core and counts CPU time, for a busy machine. AVX2=1 keeps all from using AVX-512.
set -euo pipefail

sources=$(dirname "$0")/speed
made=build/bench
peers=${POCL_PREFIX:?must name a conda environment with pocl-cpu, ocl-icd, opencl-headers and openblas}
intel=${INTEL_PREFIX:?must name a conda environment with intel-opencl-rt}
nvcc=("$(sed -n 's/^SOFTWARP_NVCC:[A-Z]*=//p' build/CMakeCache.txt)" -std=c++17 -O2 -arch=sm_90)
peer_flags=(-O2 "-I$peers/include" "-L$peers/lib" "-Wl,-rpath,$peers/lib")
export SOFTWARP_CACHE_DIR=$PWD/$made/cache/softwarp POCL_CACHE_DIR=$PWD/$made/cache/pocl
if [[ -v ONE_CORE ]]; then
    taskset -pc "$(taskset -pc $$ | grep -oE '[0-9]+$')" $$ >/dev/null
    export POCL_CPU_MAX_CU_COUNT=1 CL_CONFIG_CPU_TBB_NUM_WORKERS=1
fi
if [[ -v AVX2 ]]; then
    export SOFTWARP_DEBUG=no-avx512 CL_CONFIG_CPU_TARGET_ARCH=core-avx2 POCL_LLVM_CPU_NAME=haswell POCL_KERNELLIB_NAME=avx2
    export OPENBLAS_CORETYPE=Haswell
fi
mkdir -p "$made"

# build NAME COMMAND...: unless the program is newer than all sources.
build() {
    [[ -f $made/$1 && -z $(find "$sources" -newer "$made/$1") ]] || "${@:2}" -o "$made/$1"
}
join_kernels() { (cd "$sources" && grep -hvE '^#(include "|pragma once)' dialect.h smallest.h "$@"); }
build cuda "${nvcc[@]}" "$sources/cuda.cu"
build one_kernel "${nvcc[@]}" -DONE_KERNEL "$sources/cuda.cu"
build opencl cc "${peer_flags[@]}" "$sources/opencl.c" -lOpenCL -lm
join_kernels >"$made/one.cl"
join_kernels regular.h irregular.h assorted.h >"$made/all.cl"

ours() { build/bin/softwarp run -- "$made/$1" "${@:2}"; }
opencl() { PATH=$1/bin:$PATH OCL_ICD_VENDORS=$1/etc/OpenCL/vendors "$made/opencl" "${@:3}" <"$made/$2.cl"; }
as() { "${@:2}" | sed "s/^/$1,/"; }

# whole NAME COMMAND...: a row with the time of the whole command.
whole() {
    local start=$EPOCHREALTIME
    "${@:2}" >/dev/null
    awk "BEGIN { print \"$1,\" 1000 * ($EPOCHREALTIME - $start) \",0\" }"
}

# From rows of "who,name,milliseconds,checksum": ours against the best of the others whose checksum is ours. Fails if none is.
ratios() {
    awk -F, '
        !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3; sum[$1, $2] = $4 }
        !($1 in known) { runners[known[$1] = ++runner_count] = $1 }
        !($2 in seen) { seen[names[++count] = $2] }
        END {
            for (i = 1; i <= count; i++) {
                name = names[i]; own = sum["ours", name]; bar = 0
                for (k = 1; k <= runner_count; k++) {
                    if ((sum[runners[k], name] - own) ^ 2 > (own ~ /\./ ? 1e-4 * own : 0) ^ 2)
                        wrong[name] = wrong[name] "  " runners[k] " DIFFERS"
                    else if (runners[k] != "ours" && (!bar || best[runners[k], name] < bar))
                        bar = best[runners[k], name]
                }
                if (!bar) failed = 1
                ratio = bar / best["ours", name]
                printf "%-20s", name
                for (k = 1; k <= runner_count; k++) printf " %s %8.2f ms  ", runners[k], best[runners[k], name]
                printf "%6.2fx%s\n", ratio, wrong[name]
                logs += log(ratio); if (i == 1 || ratio < least) least = ratio
            }
            printf "geometric mean %.2fx, least %.2fx\n\n", exp(logs / count), least
            exit failed
        }'
}

kernels() {
    for _ in 1 2; do
        as PoCL opencl "$peers" all "$@"
        as Intel opencl "$intel" all "$@"
        as ours ours cuda "$@"
    done | ratios
}

starts() {
    for _ in 1 2 3; do
        rm -rf "$made/cache"
        for state in cold warm warm; do
            as PoCL whole "${state}_start" opencl "$peers" one start
            as Intel whole "${state}_start" opencl "$intel" one start
            as ours whole "${state}_start" ours one_kernel start
        done
    done | ratios
    for _ in 1 2; do
        rm -rf "$made/cache"
        as nvcc whole cold_thrust_sort "${nvcc[@]}" "$sources/thrust_sort.cu" -o "$made/thrust_sort"
        as ours whole cold_thrust_sort ours thrust_sort
    done | ratios
}

copies() {
    ours cuda copies | awk -F, '$1 == "memcpy" { plain = $2; next } { print "memcpy," $1 "," plain ",0\nours," $0 }' | ratios
}

# Long kernels, and then the same with a few milliseconds of work.
scaling() {
    local names words
    for names in heavy "matmul_naive mandelbrot nbody collatz hash_64"; do
        read -ra words <<<"$names"
        for _ in 1 2; do
            SOFTWARP_THREADS=1 as "one worker" ours cuda "${words[@]}"
            as ours ours cuda "${words[@]}"
        done | ratios
    done
}

# The speed with the model as a share of that without: of launches that repeat, and of those that are measured anew.
model() {
    local words
    for words in "${SOFTWARP_DEBUG:-}" "${SOFTWARP_DEBUG:+$SOFTWARP_DEBUG,}measure-anew"; do
        for _ in 1 2; do
            as untimed ours cuda regular
            TIMED=1 SOFTWARP_DEBUG=$words as ours ours cuda regular
        done | ratios
    done
}

# The peak of f64 is half that of f32.
products() {
    build products "${nvcc[@]}" "$sources/products.cu"
    local level=${AVX2+x86-64-v3}
    build "host_products$level" cc "-march=${level:-native}" -pthread "${peer_flags[@]}" "$sources/host_products.c" -lopenblas -lm
    { "$made/host_products$level" && ours products; } |
        awk -F, 'NR == 1 { peak = $2 } { printf "%-20s %7.1f GFLOP/s %5.1f%% of the peak\n", $1, $2, ($1 ~ /f64/ ? 200 : 100) * $2 / peak }'
}

(($#)) || set -- regular irregular assorted starts launches copies scaling products model
for part in "$@"; do
    case $part in
    starts | copies | scaling | products | model) "$part" ;;
    *) kernels "$part" ;;
    esac
done
