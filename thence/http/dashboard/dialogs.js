// A dialog that asks before it acts.

import { fill, h } from "./dom.js";
import { later, notice } from "./parts.js";

/**
 * `body` may be a promise, and until it is kept nothing can be done. `act` is given the dialog's
 * form. If it fails, the dialog says why and keeps what was typed.
 */
export function confirmFirst({ title, body, label, kind = "primary" }, act) {
  const refused = h("div", { role: "alert" });
  const proceed = h(`button.${kind}`, { disabled: true }, label);
  const close = () => dialog.close();
  const onsubmit = async (event) => {
    event.preventDefault();
    if (proceed.ariaDisabled) return;
    proceed.ariaDisabled = "true";
    await act(event.target).then(close, (error) => fill(refused, notice("bad", error.message)));
    proceed.ariaDisabled = null;
  };
  const ready = Promise.resolve(body).then((content) => ((proceed.disabled = false), content));
  const cancel = h("button", { type: "button", onclick: close, autofocus: true }, "Cancel");
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "form.stack",
      { onsubmit, autocomplete: "off" },
      h("h2", title),
      later("Looking…", ready),
      refused,
      h("div.buttons.closing", cancel, proceed),
    ),
  );
  addEventListener("hashchange", close, { once: true }); // it must not act in another namespace
  document.body.append(dialog);
  dialog.showModal();
}
