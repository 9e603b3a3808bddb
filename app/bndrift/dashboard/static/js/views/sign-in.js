// Asks for a token, in place of any view that the service refuses to fill.

import { redraw } from "../addresses.js";
import { keepToken } from "../api.js";
import { el } from "../dom.js";
import { checkbox, field, form } from "../forms.js";

export function signIn({ refused }) {
  const submit = ({ token, lasting }) => {
    keepToken(token.trim(), Boolean(lasting));
    redraw();
  };
  // A header can carry nothing but printable ASCII.
  const input = el("input", { name: "token", type: "password", required: true, pattern: "[ -~]+" });
  return el(
    "section.card.narrow",
    el("h1", "Sign in"),
    form(
      submit,
      field("Token", input, [
        "An administrator makes one with ",
        el("code", "bndrift token create"),
        ".",
      ]),
      checkbox("lasting", "Stay signed in on this device"),
      el("button.primary", "Sign in"),
      refused && el("p.failure", { role: "alert" }, "The service did not accept that token."),
    ),
  );
}
