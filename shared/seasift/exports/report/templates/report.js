// Draws every figure of a file, and a picture of each for print.
(async () => {
  const copiesForPrint = [];
  for (const figure of document.querySelectorAll("figure")) {
    copiesForPrint.push(await draw(figure));
    await new Promise((resolve) => setTimeout(resolve)); // so that a long report can be read while it is drawn
  }
  for (const copy of copiesForPrint) await copy();
  document.getElementById("drawing").remove();
  document.body.dataset.drawn = "yes";
})();
