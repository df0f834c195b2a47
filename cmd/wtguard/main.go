//go:build !windows

// Command wtguard keeps a coding agent inside its git worktree.
package main

import (
	"os"

	"github.com/wtguard/wtguard/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
