// The limits' form: a page for each measure, whose levels are typed in the unit that shows.
const measure = document.querySelector("#measure");
function showMeasure() {
  const address = new URL(location);
  address.searchParams.set("measure", measure.value);
  location.replace(address);
}
measure.addEventListener("change", showMeasure);
if (!measure.selectedOptions[0].defaultSelected) showMeasure(); // it was chosen before this script ran

measure.form.addEventListener("formdata", ({ formData }) => {
  for (const field of measure.form.querySelectorAll("[data-level]")) {
    const shown = field.labels[0].textContent.match(/\((in\/s|mil)/);
    if (shown && /\d$/.test(field.value.trim())) formData.set(field.name, `${field.value} ${shown[1]}`);
  }
});
