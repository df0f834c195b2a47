package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/policy"
)

// A script is the JavaScript of a call in Codex's code mode. Its text shows
// what it may do, and the items that follow show what it did.
type script struct {
	sites   []*pending // the calls in its text that no item has confirmed
	total   int
	extra   int // items that match no site, and so come from a computed call
	settled bool
}

func (c *codex) readScript(p *pending, code string) *script {
	uses := toolUses(code)
	uses = slices.DeleteFunc(uses, func(use toolUse) bool { return use.name != "" && !isCodexTool(use.name) })
	s := &script{total: len(uses)}
	for i, use := range uses {
		site := &pending{Call: p.Call}
		if site.Tool = use.name; len(uses) > 1 {
			site.ID = fmt.Sprintf("%s#%d", p.ID, i+1)
		}
		if use.args == nil {
			site.problem = errors.New("the script computes it, and the transcript does not show the result")
		} else {
			site.Calls, site.problem = c.calls(use.name, parseJSON(use.args))
		}
		s.sites = append(s.sites, site)
	}
	return s
}

// claim reports whether an item is one of the script's literal calls.
func (s *script) claim(r *reader, item policy.Call, outcome Outcome) bool {
	i := slices.IndexFunc(s.sites[:min(len(s.sites), maxWaiting)], func(site *pending) bool {
		return site.Tool != "write_stdin" && slices.ContainsFunc(site.Calls, func(call policy.Call) bool { return sameEffect(call, item) })
	})
	if i < 0 {
		s.extra++
		return false
	}
	if !s.settled {
		r.settle(s.sites[i], outcome)
	}
	s.sites = slices.Delete(s.sites, i, i+1)
	return true
}

func sameEffect(a, b policy.Call) bool {
	files := func(call policy.Call) []string {
		var paths []string
		for _, path := range call.Paths {
			paths = append(paths, filepath.Clean(resolve(call.Dir, path)))
		}
		slices.Sort(paths)
		return slices.Compact(paths)
	}
	if a.Kind == policy.Shell {
		return b.Kind == policy.Shell && a.Command == b.Command && filepath.Clean(a.Dir) == filepath.Clean(b.Dir)
	}
	return a.Kind == b.Kind && slices.Equal(files(a), files(b))
}

// scriptOutcome returns the outcome of the calls that no item has confirmed.
// A script's output cannot say which of several it is about.
func (c *codex) scriptOutcome(s *script, output value) Outcome {
	if len(s.sites) != 1 {
		return Unknown
	}
	last := output
	for part := range output.items() {
		last = part.get("text")
		if id := last.embedded().get("session_id"); id.exists() && s.sites[0].Tool == "exec_command" && len(s.sites[0].Calls) > 0 {
			c.terminals.start(string(id.raw()), s.sites[0].Calls[0])
		}
	}
	switch header := resultText(output).head(); {
	case strings.HasPrefix(header, "Script failed") && strings.HasPrefix(last.head(), "Script error:\n"+codexBlocked):
		return Blocked
	case strings.HasPrefix(header, "Script completed") && s.total == 1 && !bytes.Contains(output.raw(), []byte(codexBlocked)):
		return Ran
	}
	return Unknown
}

func (s *script) settle(r *reader, p *pending, outcome Outcome) {
	s.settled = true
	for _, site := range s.sites {
		// Typing leaves no item.
		if site.problem != nil && site.Tool != "write_stdin" && s.extra > 0 {
			s.extra--
			continue
		}
		if site.Tool == "" {
			site.Tool = p.Tool
		}
		r.settle(site, outcome)
	}
}
