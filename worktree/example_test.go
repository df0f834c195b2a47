package worktree_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/worktree"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	repo, err := fixture.Build(dir) // a repository with three worktrees
	if err != nil {
		log.Panic(err)
	}

	layout, err := worktree.Open(repo.Own, nil)
	if err != nil {
		log.Panic(err)
	}
	for _, path := range []string{repo.Own + "/new.txt", repo.Main + "/README.md", repo.External + "/src"} {
		owner, err := layout.Owner(path)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(owner.Protected(), strings.ReplaceAll(owner.String(), repo.Root, ""))
	}
	// Output:
	// false your worktree /repo/.claude/worktrees/feat
	// true the main checkout /repo
	// true another worktree /trees/ext
}
