// node page.mjs BROWSER CASE: uses out.html as a person would, and holds what it shows against out.json.
/* eslint-env node */
import assert from "assert";
import fs from "fs";

import {openPage} from "./browser.mjs";

// Where the page draws its rows: the axis, the critical path and a heading come before the SMs.
const LABEL_WIDTH = 150, ROW_HEIGHT = 22, SMS_ROW = 3, DOWNLOAD_ROW = 5;

const record = JSON.parse(fs.readFileSync("out.json", "utf8"));
const column = name => record.operation_columns.indexOf(name);
const picture = page => page.evaluate("document.getElementById('timeline').toDataURL()");

async function pointAt(page, row, ns) {
    await page.evaluate("scrollTo(0, 0)");
    const {x, y, width} = await page.box("#timeline");
    return {
        x: x + LABEL_WIDTH + ((width - LABEL_WIDTH) * ns) / record.summary.makespan_ns,
        y: y + (row + 0.5) * ROW_HEIGHT
    };
}

async function useTimeline(page) {
    const download = record.operations.find(row => row[column("route")] === "download");
    const point =
        await pointAt(page, DOWNLOAD_ROW, (download[column("start_ns")] + download[column("end_ns")]) / 2);
    const whole = await page.text("#window"), before = await picture(page);
    await page.wheel(point, -500);
    const zoomed = await page.text("#window");
    assert.notStrictEqual(zoomed, whole);
    assert.notStrictEqual(await picture(page), before);

    // Zooming keeps what is under the pointer there.
    await page.clickAt(point);
    assert.match(await page.text("#selection"),
        /^copy device to host[^]*workload.cu:\d+ in pipeline[^]*follows earlier work in its stream: math::gather<float, 32>[^]*critical path/);
    await page.drag(point, {x: point.x - 100, y: point.y});
    assert.notStrictEqual(await page.text("#window"), zoomed);
    await page.click("#selection ol button");
    assert.match(
        await page.text("#selection"), /^math::gather[^]*waited for an event[^]*copy host to device/);
    await page.clickAt(await pointAt(page, 0, 0));
    await page.press("0");
    assert.strictEqual(await page.text("#window"), whole);
    assert.strictEqual(await picture(page), before);
    await page.press("n");
    assert.match(await page.text("#selection"), /^fill[^]*main <\/script><img src=x/);
}

async function useKernels(page) {
    const first = "#kernels tbody tr:first-child td";
    assert.strictEqual(await page.text(first), "math::gather<float, 32>");
    assert.strictEqual(await page.evaluate("document.querySelectorAll('#kernel svg').length"), 2);
    assert.doesNotMatch(
        await page.evaluate("document.querySelector('#kernel').outerHTML"), /NaN|undefined|Infinity/);
    assert.match(await page.text("#kernel tr.flagged"), /<b id=injected>strided<\/b>[^]*4\.5×/);
    await page.click("#kernels th:nth-child(2) button");
    await page.click("#kernels th:nth-child(2) button");
    assert.strictEqual(await page.text(first), "plain");
    await page.click(first);
    assert.match(await page.text("#kernel"), /^plain[^]*blocks, to 32 blocks on an SM/);
}

async function useThemes(page) {
    const looks = async () => [await page.evaluate("getComputedStyle(document.body).backgroundColor"),
        await picture(page)];
    const light = await looks();
    await page.send(
        "Emulation.setEmulatedMedia", {features: [{name: "prefers-color-scheme", value: "dark"}]});
    await page.settle();
    (await looks()).forEach((look, i) => assert.notStrictEqual(look, light[i]));
    await page.click("#theme");
    assert.deepStrictEqual(await looks(), light);
}

const cases = {
    async host(page) {
        const shown = async () => [await page.text(".card .figure"),
            await page.evaluate("document.querySelectorAll('.finding').length")];
        const [span, findings] = await shown();
        assert.match(span, /^\d+(\.\d)? ms$/);
        assert.match(await page.text(".finding"), /GPU waits while the host works[^]*application.cu/);
        const {x, y, width} = await page.box("#timeline");
        await page.clickAt({x: x + (LABEL_WIDTH + width) / 2, y: y + 1.5 * ROW_HEIGHT});
        assert.match(await page.text("#selection"), /ms of host code/);
        await page.click("#without-host");
        assert.match((await shown())[0], /^[\d.]+ µs$/);
        assert.strictEqual((await shown())[1], findings - record.with_host.findings.length);
        await page.click("#calls th:nth-child(1) button");
        assert.match(await page.text("#calls tbody tr"), /^cudaDeviceSynchronize\s+4\s/);
        await page.click("#with-host");
        assert.match(await page.text("#contents"), /^Timeline\s+Findings\s+Kernels[^]*API calls$/);
        assert.strictEqual((await shown())[0], span);
    },

    async use(page) {
        await page.click("#without-host");
        await useTimeline(page);
        await useKernels(page);
        await useThemes(page);
        assert.strictEqual(
            await page.evaluate("document.querySelectorAll('.finding').length"), record.findings.length);
        assert.strictEqual(await page.evaluate("document.querySelector('img, #injected')"), null);
    },

    // A frame is smooth if its work goes by the pixels, so that is counted rather than timed.
    async many(page) {
        await page.click("#without-host");
        await page.evaluate(`{
            const pen = CanvasRenderingContext2D.prototype, fill = pen.fillRect;
            pen.fillRect = function (...place) { window.fills++; fill.apply(this, place); };
        }`);
        const point = await pointAt(page, SMS_ROW, record.summary.makespan_ns / 2);
        for (const turn of [-1, -1000, -1000, -1000]) {
            await page.evaluate("window.fills = 0");
            await page.wheel(point, turn);
            const fills = await page.evaluate("window.fills");
            assert.ok(fills > 20 && fills < 12000, `a frame took ${fills} rectangles`);
        }
        await page.clickAt({x: point.x, y: point.y - 2 * ROW_HEIGHT});
        assert.match(await page.text("#selection"), /^plain[^]*host had only then issued it/);
    },
};

async function main([browser, name]) {
    const page = await openPage(browser, "out.html");
    try {
        assert.deepStrictEqual(page.problems, []);
        await cases[name](page);
        assert.deepStrictEqual(page.problems, []);
        assert.deepStrictEqual(page.requests.filter(url => !/out\.html$|^data:/.test(url)), []);
    } finally {
        await page.close();
    }
}

main(process.argv.slice(2));
