// Starts the viewer. It follows wasm-bindgen's glue, which defines `wasm_bindgen`, in one script.
/* global wasm_bindgen */
(async () => {
  const status = /** @type {HTMLElement} */ (document.getElementById("warplens-status"));
  const wasm = /** @type {HTMLElement} */ (document.getElementById("warplens-wasm"));
  const unpacker = /** @type {HTMLElement} */ (document.getElementById("warplens-unpacker"));

  /**
   * @param {HTMLElement} element
   * @returns {Promise<Uint8Array<ArrayBuffer>>} its bytes, from beside the page or from inside it
   */
  async function download(element) {
    if (element.dataset.url) {
      const response = await fetch(element.dataset.url);
      if (!response.ok) throw new Error(`the server answered ${response.status}; reload the page`);
      return new Uint8Array(await response.arrayBuffer());
    }
    const text = atob(element.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    return bytes;
  }

  /** @returns {Promise<Uint8Array<ArrayBuffer>>} the viewer, unpacked by `viewer/unpacker` */
  async function unpacked() {
    const [packed, code] = await Promise.all([download(wasm), download(unpacker)]);
    /** @type {{ memory: WebAssembly.Memory, buffer(length: number): number, unpack(): number }} */
    const { memory, buffer, unpack } = /** @type {any} */ ((await WebAssembly.instantiate(code)).instance.exports);
    /** @param {number} length */
    const view = (length) => {
      // Growing the memory replaces its buffer, so the address comes first.
      const address = buffer(length);
      return new Uint8Array(memory.buffer, address, length);
    };
    view(packed.length).set(packed);
    return view(unpack());
  }

  if (wasm.dataset.url && location.protocol === "file:") {
    status.textContent = "A site cannot be opened from disk, because it needs a web server. Run: warplens serve FOLDER";
    return;
  }
  status.textContent = "Loading…";
  try {
    await wasm_bindgen({ module_or_path: await unpacked() });
    status.remove();
  } catch (error) {
    status.textContent = `The report could not start (${error}). It needs a browser of 2023 or later, with WebAssembly on.`;
  }
})();
