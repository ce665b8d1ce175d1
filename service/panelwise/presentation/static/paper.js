// Shrinks a part of the page, so that all of it prints on one sheet.

/** Within the margins of both A4 and Letter, in CSS pixels. */
const SHEET = { width: 695, height: 945 };
/** Smaller type could not be read, so a second sheet is better. */
const SMALLEST = 0.45;

/** Before printing, a browser still lays the page out for the screen. So this puts the styles for paper in force. */
function onPaper(measure) {
  const queries = [...document.styleSheets].flatMap((sheet) => [sheet, ...sheet.cssRules]).map((own) => own.media);
  const before = new Map(queries.filter((query) => query?.length).map((query) => [query, query.mediaText]));
  const scrolled = scrollY;
  for (const [query, text] of before) query.mediaText = text.includes("print") ? "all" : "not all";
  document.body.style.width = `${SHEET.width}px`;
  measure();
  document.body.style.width = "";
  for (const [query, text] of before) query.mediaText = text;
  scrollTo(0, scrolled);
}

/** Sets `--print-zoom`, by which the styles for paper shrink the part. */
export function fitOnOneSheet() {
  const zoom = (value) => document.body.style.setProperty("--print-zoom", value);
  onPaper(() => {
    for (let size = 1; size >= SMALLEST; size -= 0.03) {
      zoom(size);
      if (document.body.offsetHeight <= SHEET.height) return;
    }
    zoom(1);
  });
}
