const [text, verdict, unfold, count] = document.querySelector(".filter").children;
const entries = [...document.querySelectorAll(".entry")];
const words = entry => entry.words ??= [...entry.querySelectorAll(":scope > :is(p, pre), summary > *")]
  .map(part => part.textContent).join(" ").toLowerCase();

function narrow() {
  const wanted = text.value.toLowerCase().trim();
  for (const entry of entries) {
    const badge = entry.querySelector("strong").textContent;
    entry.hidden = !(["", badge].includes(verdict.value) && (!wanted || words(entry).includes(wanted)));
  }
  for (const heading of document.querySelectorAll("h3:has(+ .entry)")) {
    let next = heading.nextElementSibling;
    while (next?.matches(".entry[hidden]")) next = next.nextElementSibling;
    heading.hidden = !next?.matches(".entry");
  }
  count.value = `${entries.filter(entry => !entry.hidden).length} of ${entries.length}`;
}

function reveal(anchor) {
  const target = document.getElementById(anchor.slice(1));
  if (target?.hidden) {
    text.value = verdict.value = "";
    narrow();
  }
  if (target?.matches(".entry")) target.open = true;
}

text.oninput = verdict.oninput = () => {
  narrow();
  const above = text.parentElement.previousElementSibling;
  if (above.getBoundingClientRect().top < 0) above.scrollIntoView();
};
unfold.onclick = () => {
  const opens = unfold.textContent == "Unfold all";
  for (const entry of entries) entry.open = opens && !entry.hidden;
  unfold.textContent = opens ? "Fold all" : "Unfold all";
};
onclick = event => reveal(event.target.hash ?? "");
onhashchange = () => reveal(location.hash);
reveal(location.hash);
narrow();
