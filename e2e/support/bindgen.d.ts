// What the glue that wasm-bindgen generates gives to `boot.js`.
declare function wasm_bindgen(options: { module_or_path: Uint8Array }): Promise<unknown>;
