// The timeline's rows. Slices within a row never overlap, so any moment is found by bisection.
import {counted, formatShare, plain} from "./format.js";
import {baseName, colourOf, CRITICAL_CALL, CRITICAL_WORK, engineName, heldHost, operations, run, titleOf} from "./run.js";

/**
 * @typedef {object} Slice
 * @property {number} start
 * @property {number} end
 * @property {string} label
 * @property {string} colour
 * @property {number} operation Its index, or -1 for an annotation or for many operations.
 * @property {boolean} critical
 *
 * @typedef {object} Row
 * @property {string} label
 * @property {number} top
 * @property {number} height
 * @property {"heading" | "path" | "calls" | "work"} role
 * @property {boolean} striped
 * @property {Slice[]} slices
 * @property {Float64Array} busy At i, the summed length of the slices before i.
 */

const ROW_HEIGHT = 22, THIN_ROW_HEIGHT = 14, HEADING_HEIGHT = 22, MOST_TALL_ROWS = 4;
/** Host code that takes less is only a gap between two calls. */
const LEAST_HOST_NS = 5000;

/** @type {Row[]} */
export const rows = [];
/** For each operation, the row that shows it best. */
export const homeRows = new Int32Array(operations.length).fill(-1);

/**
 * @param {Row["role"]} role
 * @param {string} label
 * @param {number} height
 * @param {Slice[]} slices
 * @param {boolean} striped
 */
function addRow(role, label, height, slices = [], striped = false) {
    const last = rows[rows.length - 1], busy = new Float64Array(slices.length + 1);
    slices.forEach((slice, i) => {
        busy[i + 1] = busy[i] + slice.end - slice.start;
        const isHome =
            slice.operation >= 0 && (role === "work" || (role === "calls" && homeRows[slice.operation] < 0));
        if (isHome) homeRows[slice.operation] = rows.length;
    });
    rows.push(
        {role, label: plain(label), top: last ? last.top + last.height : 0, height, slices, striped, busy});
}

/** @param {Slice} a @param {Slice} b */
const byStart = (a, b) => a.start - b.start;

/**
 * Gives a lane as many rows as it has slices at once.
 * @param {Row["role"]} role
 * @param {string} label
 * @param {Slice[]} slices
 */
function addLane(role, label, slices) {
    /** @type {Slice[][]} */
    const packed = [];
    for (const slice of slices.sort(byStart)) {
        const free = packed.find(row => row[row.length - 1].end <= slice.start);
        if (free)
            free.push(slice);
        else
            packed.push([slice]);
    }
    const height = packed.length > MOST_TALL_ROWS ? THIN_ROW_HEIGHT : ROW_HEIGHT,
          striped = !rows[rows.length - 1].striped;
    packed.forEach((row, i) => addRow(role, i ? "" : label, height, row, striped));
}

/** @param {Slice[]} slices */
function addPath(slices) {
    let end = 0;
    const trimmed = slices.sort(byStart).flatMap(slice => {
        const start = Math.max(slice.start, end);
        end = Math.max(slice.end, end);
        return slice.end > start ? [{...slice, start}] : [];
    });
    addRow("path", "Critical path", ROW_HEIGHT, trimmed);
}

function sortIntoLanes() {
    /** @param {unknown[]} list @returns {Slice[][]} */
    const lanesFor = list => list.map(() => []);
    const lanes = {
        engines: lanesFor(run.engines),
        streams: lanesFor(run.streams),
        calls: lanesFor(run.threads),
        ranges: lanesFor(run.threads)
    };
    /** @type {Slice[]} */
    const path = [];
    operations.forEach((operation, index) => {
        if (operation.engine !== null) {
            const critical = Boolean(operation.critical & CRITICAL_WORK), colour = colourOf(operation);
            const slice = {
                start: operation.start_ns,
                end: operation.end_ns,
                label: operation.kind === "copy" && colour !== "other" ? colour : titleOf(operation),
                colour,
                operation: index,
                critical
            };
            lanes.engines[operation.engine].push(slice);
            if (operation.stream !== null) lanes.streams[operation.stream].push(slice);
            if (critical) path.push(slice);
        }
        if (operation.host_ns >= LEAST_HOST_NS) {
            const end = operation.call_ns, critical = Boolean(operation.critical & CRITICAL_CALL),
                  own = lanes.calls[operation.thread];
            const start = Math.max(end - operation.host_ns, own.length ? own[own.length - 1].end : 0);
            const slice = {start, end, label: "host code", colour: "host", operation: index, critical};
            own.push(slice);
            if (critical) path.push(slice);
        }
        if (operation.return_ns > operation.call_ns) {
            const isFirstTouch = operation.kind === "migration" && operation.engine === null;
            const waits = heldHost(operation) && !isFirstTouch,
                  critical =
                      Boolean(isFirstTouch ? operation.critical : operation.critical & CRITICAL_CALL) &&
                      !waits;
            const label =
                      operation.kind === "migration" ? titleOf(operation) : run.sites[operation.site].call,
                  colour = waits ? "wait" : "call";
            const slice = {
                start: operation.call_ns,
                end: operation.return_ns,
                label,
                colour,
                operation: index,
                critical
            };
            lanes.calls[operation.thread].push(slice);
            if (critical) path.push(slice);
        }
    });
    for (const {text, thread, start_ns: start, end_ns: end} of run.annotations)
        lanes.ranges[thread].push({
            start,
            end: end === null ? start : end,
            label: text,
            colour: "nvtx",
            operation: -1,
            critical: false
        });
    const ends = lanes.engines.map(slices => slices.reduce((latest, {end}) => Math.max(latest, end), 0));
    for (const {engine, start_ns: first, end_ns: end, busy_ns: busy, count} of run.rest || []) {
        const start = Math.min(Math.max(first, ends[engine]), end), share = formatShare(busy, end - first);
        const label = `${counted(count, "operation", "operations")}, busy ${share}`;
        ends[engine] = Math.max(ends[engine], end);
        lanes.engines[engine].push({start, end, label, colour: "rest", operation: -1, critical: false});
    }
    return {...lanes, path};
}

export function buildRows() {
    rows.length = 0;
    homeRows.fill(-1);
    const {path, engines, streams, calls, ranges} = sortIntoLanes();
    const manyDevices = run.streams.some(stream => stream.device);
    addPath(path);
    addRow("heading", "Engines", HEADING_HEIGHT);
    run.engines.forEach((engine, i) => addLane("work", engineName(engine), engines[i]));
    run.processes.forEach(({program}, process) => {
        const owner =
            run.processes.length > 1 ? ` of ${baseName(program || "a process")} (${process + 1})` : "";
        addRow("heading", `Streams${owner}`, HEADING_HEIGHT);
        run.streams.forEach((stream, i) => {
            if (stream.process === process)
                addLane("work", (manyDevices ? `GPU ${stream.device} ` : "") + stream.name, streams[i]);
        });
        addRow("heading", `Host${owner}`, HEADING_HEIGHT);
        run.threads.forEach((thread, i) => {
            if (thread.process !== process) return;
            addLane("calls", `NVTX of ${thread.name}`, ranges[i]);
            addLane("calls", thread.name, calls[i]);
        });
    });
}

/**
 * The first index from `low` on that is not `before`.
 * @template T
 * @param {T[]} list
 * @param {(item: T) => boolean} before
 */
export function bisect(list, before, low = 0) {
    for (let high = list.length; low < high;) {
        const middle = (low + high) >> 1;
        if (before(list[middle]))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/** @param {number} y */
export const rowIndexAt = y => bisect(rows, row => row.top + row.height <= y);

/**
 * The slice nearest to a moment, if one is within reach.
 * @param {Row} row
 * @param {number} ns
 * @param {number} reachNs
 */
export function sliceNear(row, ns, reachNs) {
    const index = bisect(row.slices, slice => slice.end < ns);
    /** @param {Slice | undefined} slice */
    const distance = slice => (slice ? Math.max(slice.start - ns, ns - slice.end) : Infinity);
    const [before, after] = [row.slices[index - 1], row.slices[index]];
    const nearest = distance(before) < distance(after) ? before : after;
    return distance(nearest) <= reachNs ? nearest : null;
}
