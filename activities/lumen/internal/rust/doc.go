// Package rust resolves names in Rust. One pass turns a file into facts, and a resolver then follows the module
// tree and the imports. Macros are not expanded, and every cfg is treated as possibly on or off.
package rust
