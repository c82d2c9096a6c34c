// Package script resolves names in JavaScript and TypeScript, with JSX. One pass turns a file into facts,
// and a resolver then follows a name through the facts of the imported files.
package script
