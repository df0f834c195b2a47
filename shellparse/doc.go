// Package shellparse works out what a Bash command would do, without running
// any of it.
//
// [Trace] is an abstract interpreter. It follows the working directory,
// variables, functions and the files that earlier steps made, and hands every
// program run to a [Handler] as a [Command]. The package knows the shell and
// nothing about other programs: the handler says what each one touches.
//
// Text that is only known at run time stays in a [Word] as a typed unknown
// part. Where a value has several alternatives, the handler is called once for
// each, so a handler is ordinary single-valued code.
//
// The tracer over-approximates: it may report an effect that a given run would
// not have, and it reports a [Problem] for whatever it does not model.
package shellparse
