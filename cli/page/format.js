// Numbers as people read them, and elements made from text. Nothing on the page is ever parsed as HTML.

/** @param {number} value @param {string[]} units */
function scaled(value, units) {
    let unit = 0;
    for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
    return `${unit ? value.toPrecision(value < 999.5 ? 3 : 6) : Number(value.toPrecision(3))} ${units[unit]}`
        .trim();
}

/** @param {number} ns */
export const formatTime = ns => scaled(ns, ["ns", "µs", "ms", "s"]);
/** @param {number} bytes */
export const formatBytes = bytes => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
/** @param {number} count */
export const formatCount = count => scaled(count, ["", "k", "M", "G", "T"]);
/** @param {number} perNs @param {string} unit */
export const formatRate = (perNs, unit) => scaled(perNs * 1000, ["M", "G", "T", "P"]) + `${unit}/s`;
/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
    const percent = whole ? (100 * part) / whole : 0;
    return percent > 0 && percent < 0.5 ? "<1%" : `${Math.round(percent)}%`;
}
/** @param {number} count @param {string} one @param {string} many */
export const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/**
 * A moment, with as many digits as tell it from one `stepNs` away.
 * @param {number} ns
 * @param {number} stepNs
 */
export function formatMoment(ns, stepNs) {
    const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.max(ns, stepNs)) / 3)));
    const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(stepNs, 1)) + 1e-9));
    return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * Shows control characters, and keeps them from reordering the text around.
 * @param {string} text
 */
export const plain = text => text.replace(/(?!\t)[\p{Control}\p{Bidi_Control}]/gu, "\ufffd");

/** @typedef {Node | string | null} Child */

/** @template {Element} T @param {T} parent @param {Child[]} children */
export function fill(parent, children) {
    parent.textContent = "";
    for (const child of children)
        if (child) parent.append(typeof child === "string" ? plain(child) : child);
    return parent;
}

/**
 * @param {string} selector A tag and its classes, as in "p.quiet".
 * @param {Child[]} children
 */
export function make(selector, ...children) {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElement(tag);
    element.classList.add(...classes);
    return fill(element, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export function shape(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    return fill(element, children);
}

/** @param {string} id */
export const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text @param {() => void} action */
export function link(text, action) {
    const button = make("button.link", text);
    button.addEventListener("click", action);
    return button;
}

/** @param {[string, string | Node][]} rows */
export const facts = rows =>
    make("dl", ...rows.flatMap(([term, value]) => [make("dt", term), make("dd", value)]));

/**
 * @param {number} share From 0 to 1.
 * @param {string} colour The name of a variable in page.css.
 */
export function bar(share, colour) {
    const part = make("div");
    part.style.width = `${100 * Math.min(share || 0, 1)}%`;
    part.style.background = `var(--${colour})`;
    return make("div.bar", part);
}

/** @param {{label: string, share: number, colour: string, value: string}[]} rows */
export const bars = rows => make("div.bars",
    ...rows.flatMap(row => [make("span", row.label), bar(row.share, row.colour), make("span", row.value)]));
