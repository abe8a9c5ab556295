import {byId, fill, link} from "./format.js";
import {showKernels} from "./kernels.js";
import {showOverview} from "./overview.js";
import {run, useSchedule} from "./run.js";
import {selectOperation} from "./selection.js";
import {showTallies} from "./tallies.js";
import {redraw, showTimeline, startTimeline} from "./timeline.js";
import {view} from "./view.js";

/** @param {boolean} isDark */
function setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    redraw();
}

/** @param {boolean} hasHost */
function showSchedule(hasHost) {
    byId("with-host").setAttribute("aria-pressed", String(hasHost));
    byId("without-host").setAttribute("aria-pressed", String(!hasHost));
    byId("ranges-note").hidden = hasHost || !run.with_host;
    useSchedule(hasHost);
    showOverview();
    showTimeline();
    selectOperation(view.selected);
    showTallies();
}

function showContents() {
    const titles = Array.from(document.querySelectorAll("section:not([hidden]) h2"));
    fill(byId("contents"),
        titles.map(title => link(title.textContent ?? "", () => title.closest("section")?.scrollIntoView())));
}

byId("schedules").hidden = !run.with_host;
byId("with-host").addEventListener("click", () => showSchedule(true));
byId("without-host").addEventListener("click", () => showSchedule(false));

const darkPreference = matchMedia("(prefers-color-scheme: dark)");
darkPreference.addEventListener("change", () => setTheme(darkPreference.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));

setTheme(darkPreference.matches);
showSchedule(true);
startTimeline(selectOperation);
showKernels();
showContents();
