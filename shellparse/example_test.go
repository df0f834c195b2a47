package shellparse_test

import (
	"fmt"

	"github.com/wtguard/wtguard/shellparse"
)

// printer prints each program run, and knows that touch alters its operands.
type printer struct{}

func (printer) Run(c *shellparse.Command) shellparse.Result {
	if c.Name() == "touch" {
		for _, arg := range c.Args[1:] {
			c.Report(shellparse.Alter, shellparse.Single, arg)
		}
	}
	return shellparse.Result{}
}

func (printer) Effect(e shellparse.Effect)   { fmt.Println(e.Op, e.Target.Path) }
func (printer) Problem(p shellparse.Problem) { fmt.Println("problem:", p.Reason) }

func Example() {
	code := `for d in a b; do (cd "/example/$d" && touch "../log-$$"); done; touch "$(cat name)"`
	shellparse.Trace(code, shellparse.Config{Dir: "/", Handler: printer{}})
	// Output:
	// alter /example/log-…
	// alter /example/log-…
	// problem: the path to write is not known
}
