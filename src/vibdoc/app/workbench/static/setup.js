// The set-up form: rows that come and go, names to choose from, and a preview that checks what was typed.
import { latestOnly } from "./requests.js";

const form = document.querySelector("#setup");
const preview = document.querySelector("#preview");
const getPreview = latestOnly();
let rowsMade = form.querySelectorAll(".entry").length;

function addRow(rows, above) {
  const template = rows.querySelector("template");
  const row = template.content.firstElementChild.cloneNode(true);
  rowsMade += 1;
  for (const field of row.querySelectorAll("[name]")) field.name = field.name.replace("#", rowsMade);
  (above?.nextElementSibling ?? template).before(row);
  row.querySelector("input").focus();
}

async function refresh() {
  for (const section of ["shafts", "bearings"]) {
    const names = [...form.querySelectorAll(`[data-rows=${section}] [name$=".name"]`)];
    document.getElementById(section).replaceChildren(...names.map(({ value }) => new Option(value, value)));
  }
  try {
    preview.innerHTML = (await getPreview("/setup/preview", { method: "POST", body: new FormData(form) })).html;
  } catch (refusal) {
    preview.replaceChildren(element("p", `Not complete yet. ${refusal.message}`, null, "note"));
  }
}

form.addEventListener("click", ({ target }) => {
  const rows = target.closest("[data-rows]");
  if (target.matches("[data-add]")) addRow(rows, target.closest(".entry"));
  if (!target.matches("[data-remove]")) return;
  target.closest(".entry").remove();
  rows.querySelector(":scope > [data-add]").focus();
  refresh();
});
form.addEventListener("change", refresh);
let isChanged = false;
form.addEventListener("input", () => (isChanged = true));
form.addEventListener("submit", () => (isChanged = false));
addEventListener("beforeunload", (event) => isChanged && event.preventDefault());
refresh();
