fn main() {
    // The corpus is embedded, and Cargo would not notice a new file in it.
    println!("cargo::rerun-if-changed=payloads");
    println!("cargo::rerun-if-changed=benign");
}
