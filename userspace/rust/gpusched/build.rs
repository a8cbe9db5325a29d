// SPDX-License-Identifier: MIT
//! Finds the C libraries, or builds them from the checkout that this crate lies in.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARIES: [&str; 2] = ["gpusched-compute", "gpusched"];

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn installed_folder() -> Option<String> {
    setting("PKG_CONFIG_PATH");
    let output = Command::new("pkg-config")
        .args(["--variable=libdir", LIBRARIES[0]])
        .output()
        .ok()?;
    let folder = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| folder.trim().to_owned())
}

fn link(kind: &str, folder: &Path) {
    println!("cargo:rustc-link-search=native={}", folder.display());
    for library in LIBRARIES {
        println!("cargo:rustc-link-lib={kind}={library}");
    }
}

/// Archives, since cargo can't give a dependent's programs a path to shared libraries.
fn build_archives() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let build = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let archives = build.join("obj");
    let parts = root
        .join("userspace")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let parts = parts
        .map(|part| part.path())
        .filter(|part| !part.ends_with("rust"));
    for source in parts.chain(["include", "kernels", "kmod/core"].map(|name| root.join(name))) {
        println!("cargo:rerun-if-changed={}", source.display());
    }
    let mut make = Command::new("make");
    make.current_dir(&root)
        .env("MAKEFLAGS", env::var("CARGO_MAKEFLAGS").unwrap_or_default())
        .args(["--silent", "WERROR=", "CFLAGS=-O2"])
        .arg(format!("BUILD={}", build.display()))
        .args(setting("NVCC").map(|nvcc| format!("NVCC={nvcc}")))
        .args(setting("CUDA_ARCHS").map(|archs| format!("CUDA_ARCHS={archs}")))
        .args(LIBRARIES.map(|library| archives.join(format!("lib{library}.a"))));
    assert!(
        make.status().is_ok_and(|status| status.success()),
        "gpusched's C libraries are not installed, and building them in {} failed. \
         Run `make setup` there for what they need, or set GPUSCHED_LIB_DIR.",
        root.display()
    );
    archives
}

fn main() {
    if setting("DOCS_RS").is_some() {
        return;
    }
    match setting("GPUSCHED_LIB_DIR").or_else(installed_folder) {
        Some(folder) if !folder.is_empty() => link("dylib", Path::new(&folder)),
        _ => link("static", &build_archives()),
    }
}
