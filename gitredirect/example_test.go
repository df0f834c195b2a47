package gitredirect_test

import (
	"fmt"

	"github.com/wtguard/wtguard/gitredirect"
	"github.com/wtguard/wtguard/shellparse"
)

// printer is a handler that describes each run of git.
type printer struct{}

func (printer) Run(c *shellparse.Command) shellparse.Result {
	if c.Name() != "git" {
		return shellparse.Result{}
	}
	inv := gitredirect.Inspect(c)
	gitDir := inv.Repository.GitDir
	fmt.Printf("%s in %s, chosen by %s\n", inv.Name, gitDir.Path, gitDir.Selector)
	for _, change := range inv.Changes {
		fmt.Println(change.Kind, change.Target)
	}
	return inv.Run()
}

func (printer) Effect(shellparse.Effect)   {}
func (printer) Problem(shellparse.Problem) {}

func Example() {
	shellparse.Trace(
		`export GIT_DIR=/example/app/.git; git -c alias.land='update-ref refs/heads/main' land HEAD`,
		shellparse.Config{Dir: "/", Handler: printer{}},
	)
	// Output:
	// update-ref in /example/app/.git, chosen by GIT_DIR
	// move ref refs/heads/main
}
