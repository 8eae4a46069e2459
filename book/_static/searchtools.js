"use strict";

// Takes the place of Sphinx's search. It finds phrases and numbers, and gives an excerpt.
addEventListener("DOMContentLoaded", () => {
  const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
  if (!query) return;
  const plain = (text) => text.toLowerCase().replaceAll("’", "'");
  const phrase = plain(query).replace(/^"|"$/g, "").split(/\s+/).join(" ");
  const words = phrase.split(" ");
  const count = (text) => plain(text).split(phrase).length - 1;
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // A page's best section. Its name counts most, then a heading, then the primer, which defines terms.
  function match(page) {
    const scored = page.sections
      .filter(({ title, text }) => words.every((word) => plain(`${page.title} ${title} ${text}`).includes(word)))
      .map((section) => ({ section, score: 40 * Boolean(count(section.title)) + Math.min(count(section.text), 9) }));
    if (!scored.length) return [];
    const [{ section, score }] = scored.sort((one, other) => other.score - one.score);
    const isPrimer = score > 0 && page.address.endsWith("primer.html");
    const isChapter = page.address.startsWith("notebooks/");
    return [{ page, section, score: score + 100 * Boolean(count(page.title)) + 20 * isPrimer + isChapter / 2 }];
  }

  function excerpt(text) {
    const found = [phrase, ...words].find((each) => plain(text).includes(each)) ?? "";
    const start = plain(text).indexOf(found);
    const [from, end] = [Math.max(start - 90, 0), start + found.length];
    const paragraph = create("p", { className: "context" });
    const mark = create("mark", { textContent: text.slice(start, end) });
    paragraph.append(from ? "…" : "", text.slice(from, start), mark, text.slice(end, end + 140), "…");
    return paragraph;
  }

  // Pages that have only the separate words are given if none has the phrase.
  const loose = mdnbPages.flatMap(match).sort((one, other) => other.score - one.score);
  const exact = loose.filter(({ score }) => score >= 1);
  const matches = exact.length ? exact : loose;
  const list = create("ul", { className: "search" });
  for (const { page, section } of matches) {
    const textContent = [...new Set([page.title, section.title])].join(": ");
    const link = create("a", { href: `${page.address}#${section.anchor}`, textContent });
    list.appendChild(create("li")).append(link, excerpt(section.text));
  }
  const summary = matches.length === 1 ? "One page has" : `${matches.length || "No"} pages have`;
  document.getElementById("search-results").append(create("p", { textContent: `${summary} “${query}”.` }), list);
  for (const box of document.querySelectorAll("input[name=q]")) box.value = query;
});
