// The top of the page, and the findings.
import {bars, byId, counted, fill, formatBytes, formatShare, formatTime, link, make} from "./format.js";
import {goToKernel} from "./kernels.js";
import {engineName, noiseFreeNs, operations, placeName, run, showsHost, sourceOf} from "./run.js";
import {goToOperation} from "./selection.js";

/** @type {Record<string, string>} */
const ENGINE_COLOURS = {
    sms: "kernel",
    upload: "upload",
    download: "download"
};

function notices() {
    const {outcome, summary, processes} = run;
    const faulted = counted(outcome.faulted_launches, "launch", "launches");
    const refused = counted(outcome.refused_calls, "call", "calls");
    const shown = counted(operations.length, "operation", "operations");
    return [
        outcome.signal &&
            `The program was killed by signal ${outcome.signal}. This is what it had done by then.`,
        outcome.status && `The program exited with status ${outcome.status}.`,
        outcome.faulted_launches && `${faulted} faulted or never ran, and took no time here.`,
        outcome.refused_calls && `softwarp refused the work of ${refused}, so these times are too short.`,
        !outcome.complete &&
            (outcome.unfinished_calls || !(outcome.faulted_launches || outcome.refused_calls)) &&
            "Some of the program's work is missing, because it had not ended or could not be recorded.",
        !summary.operations && "The program gave the GPU no work.",
        processes.length > 1 && `The ${processes.length} processes are timed apart, and laid end to end.`,
        operations.length < summary.operations &&
            `The timeline shows the first ${
                shown} one by one, and the rest as the engines' load. All else covers the whole run.`,
    ].map(text => (text ? make("p.notice", text) : null));
}

function hostNote() {
    if (!run.with_host) return null;
    const time = formatTime(run.with_host.host_ns);
    return make("p.quiet",
        showsHost()
            ? `The program's own code takes ${time} between calls, as measured. Without it: ${
                  formatTime(noiseFreeNs)}.`
            : `This leaves out ${time} of the program's own code. It is what softwarp diff compares.`);
}

function makespanCard() {
    const {makespan_ns: makespan, active_ns: active, launches, copies, copied_bytes: bytes} = run.summary;
    const work = `${counted(launches, "launch", "launches")} and ${counted(copies, "copy", "copies")}`;
    return make("div.card", make("h4", "Makespan"), make("p.figure", formatTime(makespan)),
        make("p.quiet", `${work}${copies ? ` of ${formatBytes(bytes)} in all` : ""}. `,
            `All engines are idle for ${formatShare(makespan - active, makespan)} of it.`),
        hostNote());
}

function overlapCard() {
    const {serial_ns: serial, active_ns: active, best_ns: best} = run.summary;
    if (serial - best < 1)
        return make("div.card", make("h4", "Overlap"), make("p.figure", "–"),
            make("p.quiet", "There is nothing to overlap."));
    const cases = Object.entries({"No overlap": serial, "This run": active, "Best possible": best});
    return make("div.card",
        make("h4", `Overlap: ${formatShare(serial - active, serial - best)} of the best possible`),
        bars(cases.map(
            ([label, ns], i) =>
                ({label, share: ns / serial, colour: i === 1 ? "link" : "call", value: formatTime(ns)}))),
        make("p.quiet", "Time in which all engines are idle is left out."));
}

function enginesCard() {
    const whole = run.summary.makespan_ns;
    return make("div.card", make("h4", "Busy share"), bars(run.engines.map(engine => ({
        label: engineName(engine),
        share: engine.busy_ns / whole,
        colour: ENGINE_COLOURS[engine.kind] || "other",
        value: formatShare(engine.busy_ns, whole),
    }))));
}

/** @param {Finding} finding */
function findingRow(
    {problem, advice, saving_ns: saving, site: siteIndex, kernel: kernelIndex, line, operation}) {
    const kernel = kernelIndex === null ? null : run.kernels[kernelIndex];
    const site = siteIndex === null ? null : run.sites[siteIndex];
    const place = kernel && line !== null ? kernel.lines[line] : site;
    const within = site && place === site ? site.function : kernel && kernel.short_name;
    const where = make("p.quiet", site && place === site && !site.file ? `${site.call} ` : null,
        place && within ? placeName(place, within) : within);
    if (operation !== null && operations[operation])
        where.append(" · ", link("Show in the timeline", () => goToOperation(operation)));
    if (kernelIndex !== null) where.append(" · ", link("Show the kernel", () => goToKernel(kernelIndex)));
    return make("div.finding",
        make("div", make("p.saving", `−${formatTime(saving)}`),
            make("p.quiet", `${formatShare(saving, run.summary.makespan_ns)} of the run`)),
        make("div", make("p", make("strong", problem)), make("p", advice), place && sourceOf(place), where));
}

export function showOverview() {
    const {name, changes} = run.device;
    document.title = `${run.command[0]} · softwarp profile`;
    fill(byId("command"), [run.command.join(" ")]);
    fill(byId("device"), [`softwarp profile · ${name}${changes ? ` with ${changes}` : ""} · modelled time`]);
    fill(byId("notices"), notices());
    fill(byId("overview"), [makespanCard(), overlapCard(), enginesCard()]);
    fill(byId("findings"), run.findings.length ? run.findings.map(findingRow) : [
        make("p.quiet", "None of the faults that softwarp looks for costs this run time.")
    ]);
}
