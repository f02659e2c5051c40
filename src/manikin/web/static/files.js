// The drop zones. Each holds a list of [path, file], which is sent only with its form.

const chosen = new Map();

export function watchZone(zone) {
  const label = zone.querySelector("output");
  const remove = zone.querySelector("button");
  const prompt = label.textContent;
  const hold = (files) => {
    chosen.set(zone, files);
    label.textContent = files.length ? describe(files) : prompt;
    zone.classList.toggle("full", files.length > 0);
    remove.hidden = !files.length;
  };
  zone.addEventListener("change", ({ target }) => {
    hold([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
    target.value = "";
  });
  remove.addEventListener("click", () => {
    hold([]);
    zone.querySelector("input").focus();
  });
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async ({ dataTransfer }) => {
    zone.classList.remove("over");
    const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    hold(await filesOf(entries));
  });
}

export function filesIn(form) {
  return [...form.querySelectorAll(".drop")].flatMap((zone) =>
    (chosen.get(zone) ?? []).map(([path, file]) => ({ field: zone.dataset.field, path, file })),
  );
}

function describe(files) {
  const tops = new Set(files.map(([path]) => path.split("/")[0]));
  const [top] = tops;
  const count = `${files.length.toLocaleString("en")} file${files.length > 1 ? "s" : ""}`;
  if (tops.size > 1) return count;
  return top === files[0][0] ? top : `${top} (${count})`;
}

async function filesOf(entries) {
  const lists = entries.map(async (entry) => {
    if (entry.isDirectory) return filesOf(await entriesOf(entry.createReader()));
    return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  });
  return (await Promise.all(lists)).flat();
}

// A reader gives a hundred entries at a time.
async function entriesOf(reader) {
  const some = await new Promise((...ends) => reader.readEntries(...ends));
  return some.length ? [...some, ...(await entriesOf(reader))] : [];
}
