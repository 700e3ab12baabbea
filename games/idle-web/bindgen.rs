//! `wasm-bindgen --target web` without the rest of that tool, which takes minutes to build. The
//! lock file keeps it at the version that the game is compiled with, as wasm-bindgen demands.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [module, folder] = &arguments[..] else {
        return Err("usage: bindgen MODULE.wasm FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).omit_default_module_path(false);
    Ok(bindgen.web(true)?.generate(folder)?)
}
