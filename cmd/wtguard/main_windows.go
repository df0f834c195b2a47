// Command wtguard only says that it does not run on native Windows.
package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "wtguard: native Windows is not supported: run the agent and the Linux build of wtguard in WSL")
	os.Exit(2) // As a hook, this blocks the call rather than leave it unguarded.
}
