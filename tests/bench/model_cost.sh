#!/usr/bin/env bash
# model_cost.sh PROGRAM [REPEATS]: for each kernel of build/tests/model/kernels or tuned, how
# much longer it takes here in a program that times itself than in one that does not. Run it from the project's root.
set -euo pipefail

for mode in untimed timed untimed timed; do
    build/bin/softwarp run -- "$1" "${2:-3}" "$mode" | sed "s/^/$mode,/"
done | awk -F, '
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    !($2 in seen) { seen[$2]; names[++count] = $2 }
    END {
        for (i = 1; i <= count; i++) {
            plain = best["untimed", names[i]]; timed = best["timed", names[i]]
            printf "%-26s %10.0f us %10.0f us %6.2fx\n", names[i], plain, timed, timed / plain
            logs += log(timed / plain); all_plain += plain; all_timed += timed
        }
        printf "geometric mean %.2fx, in sum %.2fx\n", exp(logs / count), all_timed / all_plain
    }'
