// Where a kernel's bytes travel: a box for each level of memory, and arrows as wide as their traffic.
import {formatBytes, formatRate, make, shape} from "./format.js";
import {dramBytes} from "./run.js";

const SECTOR_BYTES = 32, BOX_WIDTH = 70, PITCH = 140;

/**
 * @param {number} column
 * @param {number} top
 * @param {number} height
 * @param {string[]} texts
 * @param {boolean} isBound
 */
function level(column, top, height, texts, isBound) {
    const x = column * PITCH + 1, y = top + height / 2 + 4 - 7 * (texts.length - 1);
    return shape("g", {},
        shape("rect", {class: isBound ? "box bound" : "box", x, y: top, width: BOX_WIDTH - 2, height, rx: 6}),
        ...texts.map(
            (text, i) => shape("text",
                {class: i ? "quiet" : "", x: x + BOX_WIDTH / 2 - 1, y: y + 14 * i, "text-anchor": "middle"},
                text)));
}

/**
 * @typedef {{column: number, y: number, bytes: number, heads: ("left" | "right")[]}} Traffic Right of that
 * column.
 */

/** @param {Traffic} traffic @param {number} mostBytes */
function arrow({column, y, bytes, heads}, mostBytes) {
    const left = column * PITCH + BOX_WIDTH + 3, right = (column + 1) * PITCH - 3,
          width = 1 + (5 * bytes) / mostBytes;
    const outlines = {left: `M${left} ${y} l9 -6 v12 z`, right: `M${right} ${y} l-9 -6 v12 z`};
    return shape("g", {opacity: bytes ? 1 : 0.35},
        shape("path", {class: "arrow", d: `M${left + 7} ${y} H${right - 7}`, "stroke-width": width}),
        ...heads.map(head => shape("path", {class: "arrow", d: outlines[head]})),
        shape("text", {x: (left + right) / 2, y: y - 9, "text-anchor": "middle"}, formatBytes(bytes)));
}

/** @param {Kernel} kernel */
export function hierarchy(kernel) {
    const {counters, bound} = kernel;
    /** @param {string} metric */
    const sectors = metric => SECTOR_BYTES * counters[metric];
    /** @param {string} metric */
    const hits = metric => `${Math.round(counters[metric])}% hits`;
    /** @type {Traffic[]} */
    const traffic = [
        {column: 0, y: 42, heads: ["left"], bytes: sectors("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum")},
        {
            column: 0,
            y: 84,
            heads: ["right"],
            bytes: sectors("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum")
        },
        {column: 0, y: 162, heads: ["left", "right"], bytes: kernel.shared_bytes},
        {column: 1, y: 42, heads: ["left"], bytes: sectors("lts__t_sectors_op_read.sum")},
        {column: 1, y: 84, heads: ["right"], bytes: sectors("lts__t_sectors_op_write.sum")},
        {column: 2, y: 42, heads: ["left"], bytes: counters["dram__bytes_read.sum"]},
        {column: 2, y: 84, heads: ["right"], bytes: counters["dram__bytes_write.sum"]},
        {column: 2, y: 162, heads: ["left", "right"], bytes: kernel.link_bytes},
    ];
    const mostBytes = Math.max(1, ...traffic.map(({bytes}) => bytes));
    const diagram = shape("svg", {viewBox: "0 0 490 208", role: "img", "aria-label": "Memory hierarchy"},
        level(0, 10, 180, ["Threads"], false),
        level(1, 10, 100, ["L1", hits("l1tex__t_sector_hit_rate.pct")], bound === "l1"),
        level(1, 126, 64, ["Shared"], bound === "l1" && kernel.shared_bytes > 0),
        level(2, 10, 180, ["L2", hits("lts__t_sector_hit_rate.pct")], bound === "l2" || bound === "atomics"),
        level(3, 10, 100, ["DRAM", formatRate(dramBytes(kernel) / (kernel.total_ns || 1), "B")],
            bound === "dram"),
        level(3, 126, 64, ["Link"], bound === "link" || bound === "page_faults"),
        ...traffic.map(each => arrow(each, mostBytes)));
    return make("div", diagram, make("p", "Bytes of all its launches. Loads point left, and stores right."));
}
