// Starts the viewer. It follows wasm-bindgen's glue, which defines `wasm_bindgen`, in one script.
/* global wasm_bindgen */
(async () => {
  const status = /** @type {HTMLElement} */ (document.getElementById("warplens-status"));
  const wasm = /** @type {HTMLElement} */ (document.getElementById("warplens-wasm"));

  /** @returns {Promise<Response>} the gzipped viewer, from beside the page or from inside it */
  async function download() {
    if (wasm.dataset.url) {
      const response = await fetch(wasm.dataset.url);
      if (!response.ok) throw new Error(`the server answered ${response.status}; reload the page`);
      return response;
    }
    const text = atob(wasm.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    return new Response(bytes);
  }

  if (wasm.dataset.url && location.protocol === "file:") {
    status.textContent = "A site cannot be opened from disk, because it needs a web server. Run: warplens serve FOLDER";
    return;
  }
  status.textContent = "Loading…";
  try {
    const inflated = (await download()).body?.pipeThrough(new DecompressionStream("gzip"));
    await wasm_bindgen({ module_or_path: new Response(inflated, { headers: { "Content-Type": "application/wasm" } }) });
    status.remove();
  } catch (error) {
    status.textContent = `The report could not start (${error}). It needs a browser of 2023 or later, with WebAssembly on.`;
  }
})();
