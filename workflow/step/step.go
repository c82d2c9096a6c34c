// Package step describes the units of work in a run: what each is given and
// what it returns. Workers know this package and not the engine.
package step
