package policy_test

import (
	"fmt"
	"log"
	"os"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/policy"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	repo, err := fixture.BuildFlat(dir) // The worktree ./feat, beside the main checkout ./main.
	if err != nil {
		log.Panic(err)
	}

	guard, err := policy.New(policy.Options{Worktree: repo.Own, Env: repo.Env()})
	if err != nil {
		log.Panic(err)
	}
	for _, command := range []string{"git reset --hard", "d=../main; git -C $d reset --hard"} {
		verdict := guard.Check(policy.Call{Kind: policy.Shell, Command: command})
		fmt.Println(verdict.Allowed())
		for _, finding := range verdict.Findings {
			fmt.Println(finding.Rule, "at", command[finding.Start:finding.End])
		}
	}
	// Output:
	// true
	// false
	// git-redirect at -C $d
}
