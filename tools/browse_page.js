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
  // For each word that is shown, its box; or several, if it is broken over lines.
  const wordBoxes = (element) => {
    const words = [];
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode;
      if (text.parentElement.closest(".katex-mathml")) continue;
      for (const word of text.data.matchAll(/[\p{L}\p{N}]+/gu)) {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        words.push([...range.getClientRects()]);
      }
    }
    return words;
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
    if (rowName.width > 0.6 * view.width + 1) report("row names cover their table", table);
    const isPinned = (cell) => getComputedStyle(cell).position === "sticky";
    const covers = (cell) => isPinned(cell) && cell.getBoundingClientRect().width > rowName.width + 2;
    if ([...table.querySelectorAll("td, th")].some(covers)) report("a pinned cell covers a value", table);
    const isSentence = (cell) => !cell.querySelector(".math") && cell.textContent.trim().split(/\s+/).length > 4;
    const isProse = !table.closest(".cell-output") && [...table.querySelectorAll("td")].some(isSentence);
    if (isProse) report("a table of sentences scrolls sideways", table);
    table.scrollLeft = 0;
  }

  for (const cell of all("td, th").filter((cell) => cell.checkVisibility())) {
    const edges = cell.getBoundingClientRect();
    const isOutside = (box) => box.left < edges.left - 1 || box.right > edges.right + 1;
    if (wordBoxes(cell).flat().some(isOutside)) report("text leaves its table cell", cell);
    const boxes = wordBoxes(cell).flat();
    const hasInterval = /^[^a-z]*\d (±|to) \d[^a-z]*$/i.test(cell.textContent);
    if (hasInterval && boxes.some((box) => box.top >= boxes[0].bottom - 2)) report("a number breaks over lines", cell);
  }

  for (const link of all("a:not(:has(code))")) {
    const isBroken = (boxes) => boxes.some((box) => box.top >= boxes[0].bottom - 2);
    if (wordBoxes(link).some(isBroken)) report("a link breaks inside a word", link);
  }

  for (const code of all("pre, div.sourceCode").filter(isWide)) {
    if (isDesktop || !isCued(code.closest("div.sourceCode") ?? code)) report("code is clipped", code);
  }

  for (const figure of all(".aecoc-slider")) {
    const slider = figure.querySelector("input");
    const pictureAt = (value) => {
      slider.value = value;
      slider.dispatchEvent(new Event("input"));
      return figure.querySelector("img").src;
    };
    if (!slider || pictureAt(0) === pictureAt(slider.max)) report("a figure does not move", figure.querySelector("figcaption"));
  }

  for (const image of all("img")) {
    if (!image.alt.trim()) found.push(`no alt text for ${image.src.slice(-50)}`);
    if (image.closest(".aecoc-slider")) continue; // it is drawn to fit a phone
    image.click();
    const dialog = document.querySelector("dialog[open]");
    if (!(dialog?.querySelector("img").width > 1.25 * image.width)) found.push(`one tap does not enlarge ${image.alt}`);
    if (dialog && isDesktop && isWide(dialog)) found.push(`does not open whole: ${image.alt}`);
    dialog?.close();
  }
  return found;
}
