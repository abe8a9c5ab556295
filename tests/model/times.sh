# shellcheck shell=bash
# For tests of programs that print lines of "name,microseconds".
# shellcheck source=tests/loading/common.sh
source "$SOURCE/tests/loading/common.sh"
export SOFTWARP_HOST_TIME=off # The recordings and the comparisons have none.

value() { awk -F, -v name="$1" '$1 == name { print $2 }' stdout; }
expect_true() { awk "BEGIN { exit !($1) }" || fail "it is not so that $1"; }

# expect_recorded FILE BAR [COLUMN]: stdout has each case of an H100's recording, with a mean error of at most BAR percent.
expect_recorded() {
    awk -F, -v bar="$2" -v column="${3:-2}" '
        FILENAME == "stdout" { ours[$1] = $2; next }
        FNR > 1 {
            missing += !($1 in ours)
            error = 100 * (ours[$1] - $column) / $column
            printf "%-36s %10.2f %10.2f %+6.1f%%\n", $1, $column, ours[$1], error
            if (error < 0) error = -error
            sum += error
            near += error <= 20
            for (at = ++count; at > 1 && sorted[at - 1] > error; at--) sorted[at] = sorted[at - 1]
            sorted[at] = error
        }
        END {
            printf "mean error %.1f%%, median %.1f%%, worst %.0f%%, %d of %d within 20%%\n", sum / count,
                (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2, sorted[count], near, count
            exit missing || sum / count > bar
        }' stdout "$1"
}
