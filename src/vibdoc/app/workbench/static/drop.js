// Files that are dropped anywhere on a page, or chosen in its drop zone, are uploaded at once.
const form = document.querySelector("#upload");
const chooser = form.elements.files;

function upload() {
  if (chooser.files.length) form.requestSubmit();
}

const holdsFiles = (event) => event.dataTransfer.types.includes("Files") && (event.target === chooser || event.target.type !== "file");
document.addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
/** The files in a dropped folder, at any depth, but for hidden ones. */
async function filesOf(entry) {
  if (entry.name.startsWith(".")) return [];
  // Its folders may name its machine and its date.
  if (entry.isFile) return [new File([await new Promise((resolve, reject) => entry.file(resolve, reject))], entry.fullPath.slice(1))];
  const reader = entry.createReader(), files = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const each of some) files.push(...(await filesOf(each)));
  }
  return files;
}

document.addEventListener("drop", async (event) => {
  document.body.classList.remove("dropping");
  if (!holdsFiles(event)) return;
  event.preventDefault();
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  const dropped = new DataTransfer();
  const files = entries.some((entry) => entry?.isDirectory) ? (await Promise.all(entries.filter(Boolean).map(filesOf))).flat() : event.dataTransfer.files;
  for (const file of files) dropped.items.add(file);
  chooser.files = dropped.files;
  upload();
});
chooser.addEventListener("change", upload);
// So that the same file can be chosen again after an error.
chooser.addEventListener("click", () => (chooser.value = ""));
