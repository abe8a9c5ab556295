// The run that the page shows, and how to speak of its parts.
import {byId, make} from "./format.js";

/** @param {string} id */
function takeData(id) {
    const element = byId(id);
    element.remove();
    return JSON.parse(element.textContent || "");
}

/** @type {RunRecord} */
export const run = takeData("record");
/** @type {Record<"kinds" | "routes" | "reasons" | "bounds", Record<string, string>>} */
export const words = takeData("words");

/** @type {Schedule} */
const withoutHost = {...run};

export const operations = run.operations.map(() => /** @type {Operation} */ ({}));

/**
 * Makes the run's times those with the host's own code, or without it.
 * @param {boolean} hasHost
 */
export function useSchedule(hasHost) {
    const chosen = (hasHost && run.with_host) || withoutHost;
    const findings = [...new Set([...withoutHost.findings, ...chosen.findings])];
    Object.assign(run, chosen, {findings: findings.sort((a, b) => b.saving_ns - a.saving_ns)});
    for (const {operations: table, operation_columns: columns} of new Set([withoutHost, chosen]))
        table.forEach((row, index) => {
            const operation =
                /** @type {Record<string, unknown>} */ (/** @type {unknown} */ (operations[index]));
            operation.host_ns = 0;
            columns.forEach((column, i) => (operation[column] = row[i]));
        });
}

export const showsHost = () => run.summary !== withoutHost.summary;
export const noiseFreeNs = withoutHost.summary.makespan_ns;

export const CRITICAL_WORK = 1, CRITICAL_CALL = 2;

/** @param {Operation} operation */
export function titleOf(operation) {
    if (operation.launch !== null) return run.kernels[run.launches[operation.launch].kernel].short_name;
    if (operation.kind === "synchronize" || operation.kind === "query") return run.sites[operation.site].call;
    if (operation.kind === "migration" && !operation.route) return "page faults on first touch";
    return words.kinds[operation.kind] + (operation.route ? ` ${words.routes[operation.route]}` : "");
}

/** @param {Operation} operation */
export function colourOf(operation) {
    if (operation.launch !== null) return "kernel";
    return operation.route === "upload" || operation.route === "download" ? operation.route : "other";
}

/**
 * Whether its call returned only when it had ended.
 * @param {Operation} operation
 */
export const heldHost = operation =>
    operation.return_ns > operation.call_ns && operation.return_ns >= operation.end_ns;

/** @param {RunRecord["engines"][0]} engine */
export const engineName = engine =>
    run.engines.some(other => other.device) ? `GPU ${engine.device} ${engine.name}` : engine.name;

/** @param {string} path */
export const baseName = path => path.slice(path.lastIndexOf("/") + 1);

/** @param {SourceLine} place @param {string} within The function. */
export const placeName = (place, within) =>
    (place.file ? `${baseName(place.file)}:${place.line} in ${within}` : `in ${within}`);

/** @param {SourceLine} place */
export const sourceOf = place => (place.text ? make("code.source", place.text.trim()) : null);

/** @param {Kernel} kernel */
export const dramBytes = kernel =>
    kernel.counters["dram__bytes_read.sum"] + kernel.counters["dram__bytes_write.sum"];

/** @param {Kernel} kernel */
export const isLibraryCall = kernel => !run.launches[kernel.main_launch].grid;

/**
 * The line of Python that launches most of it, or "".
 * @param {Kernel} kernel
 */
export function scriptLineOf(kernel) {
    const python = kernel.main_site === null ? null : run.sites[kernel.main_site].python;
    return python ? `${baseName(python.file)}:${python.line}` : "";
}

/** @param {Launch} launch */
export function shapeName(launch) {
    if (!launch.grid) return "A library's call or a built-in operator";
    const [grid, block] = [launch.grid, launch.block].map(size => size.join(" × ").replace(/( × 1)+$/, ""));
    return `${grid} ${grid === "1" ? "block" : "blocks"} of ${block} ${block === "1" ? "thread" : "threads"}`;
}
