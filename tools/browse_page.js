// Runs in each page for browse_site.py, and returns what a reader could not see.
async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const all = (selector) => [...document.querySelectorAll(`main :is(${selector})`)];
  const isWide = (box) => box.scrollWidth > box.clientWidth + 2;
  const isCued = (box) => box.previousElementSibling?.matches(".scroll-cue:not([hidden])");
  const isDesktop = innerWidth > 1000;
  const found = [];
  const report = (what, element) => {
    const text = (element.querySelector("annotation") ?? element).textContent;
    found.push(`${what}: ${text.trim().replace(/\s+/g, " ").slice(0, 70)}`);
  };

  all("details").forEach((fold) => (fold.open = true));
  await document.fonts.ready;
  for (let i = 0; i < 3; i++) await frame(); // for the cues to follow the layout

  const page = document.documentElement;
  if (isWide(page)) found.push("the whole page scrolls sideways");

  for (const maths of all(".math")) {
    if (!maths.querySelector(".katex")) report("maths is not rendered", maths);
    const box = maths.querySelector(".katex-display");
    if (box && isWide(box) && (isDesktop || !isCued(box))) report("maths is clipped", maths);
    if (box || maths.closest("table")) continue;
    const edge = maths.closest("p, li, main").getBoundingClientRect().right;
    const pieces = [...maths.querySelectorAll(".base")];
    if (pieces.some((piece) => piece.getBoundingClientRect().right > edge + 2)) {
      report("inline maths runs over the margin", maths);
    }
  }

  for (const table of all("table").filter(isWide)) {
    if (isDesktop || !isCued(table)) report("a table hides its last columns", table);
    table.scrollLeft = table.scrollWidth;
    const rowName = table.querySelector("tbody tr > :first-child").getBoundingClientRect();
    const view = table.getBoundingClientRect();
    if (rowName.left < view.left - 2) report("a table loses its row names", table);
    if (rowName.width > 0.6 * view.width) report("row names cover their table", table);
    table.scrollLeft = 0;
  }

  for (const code of isDesktop ? all("pre, div.sourceCode").filter(isWide) : []) {
    report("code scrolls sideways", code);
  }

  for (const image of all("img")) {
    if (!image.alt.trim()) found.push(`no alt text for ${image.src.slice(-50)}`);
    image.click();
    const dialog = document.querySelector("dialog[open]");
    if (!(dialog?.querySelector("img").width > image.width)) found.push(`cannot enlarge ${image.alt}`);
    dialog?.close();
  }
  return found;
}
