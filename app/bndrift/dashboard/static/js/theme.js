// Light or dark: as the system has it, until the reader chooses.

const KEY = "bndrift theme";
const { style } = document.documentElement;

export function offerThemes(button) {
  style.colorScheme = localStorage.getItem(KEY) ?? "";
  button.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (style.colorScheme || system) === "dark" ? "light" : "dark";
    style.colorScheme = other === system ? "" : other;
    localStorage.setItem(KEY, style.colorScheme);
  });
}
