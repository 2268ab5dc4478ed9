//! Passes the link flags of a pkg-config package to Cargo.
use std::process::{Command, Stdio};

const PACKAGE: &str = "ggml";

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    let output = Command::new("pkg-config")
        .args(["--libs", PACKAGE])
        .stderr(Stdio::inherit())
        .output()
        .expect("cannot run pkg-config");
    assert!(output.status.success(), "add the tree's lib/pkgconfig to PKG_CONFIG_PATH");

    let mut flags = split(&output.stdout).into_iter();
    while let Some(flag) = flags.next() {
        if let Some(directory) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={directory}");
            // Link again when the tree is rebuilt in place.
            println!("cargo:rerun-if-changed={directory}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        } else if flag == "-framework" {
            println!("cargo:rustc-link-lib=framework={}", flags.next().expect("-framework needs a name"));
        } else {
            println!("cargo:rustc-link-arg={flag}");
        }
    }
}

/// Splits pkg-config's output into flags. A backslash escapes the next byte, such as a space in a path.
fn split(output: &[u8]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut bytes = output.iter().copied().peekable();
    while bytes.peek().is_some() {
        let mut flag = Vec::new();
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => flag.extend(bytes.next()),
                b' ' | b'\n' => break,
                _ => flag.push(byte),
            }
        }
        if !flag.is_empty() {
            flags.push(String::from_utf8(flag).expect("the tree's path is not UTF-8"));
        }
    }
    flags
}
