// Package doctor examines a machine and a repository: is the guard installed,
// does it answer, and does anything in the layout undermine it.
//
// It changes nothing but the record of the macOS sandbox's self-test. It runs only the
// kernel layer's own trial, and the installed hooks against a throw-away repository.
package doctor

import (
	"slices"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/sandbox"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/policy"
)

// Options says what to examine.
type Options struct {
	// Dir is the current directory, absolute and without symlinks.
	Dir string
	Env environ.List
	// Self is the path of the running binary, and Name what a person types to run it.
	Self, Name string
	// Loader loads the guard of the agent in Dir.
	Loader guarded.Loader
}

// A Report is all that was found. In JSON, fields may be added, never removed.
type Report struct {
	// OK is set if no finding is a [Problem].
	OK    bool  `json:"ok"`
	Agent Agent `json:"agent"`
	// Layout is nil outside a repository, in a task folder, and if it cannot be read.
	Layout *Layout `json:"layout"`
	// TaskFolder holds the repositories of the worktrees in the current directory, if that is a task folder.
	TaskFolder []Layout         `json:"task_folder,omitempty"`
	Config     []policy.Setting `json:"config"`
	Clients    []Client         `json:"clients"`
	Kernel     Kernel           `json:"kernel"`
	Findings   []Finding        `json:"findings"`
}

// Agent says whether an agent that starts in the current directory is guarded.
type Agent struct {
	// Guarded is also set if the guard cannot be loaded, since the hook then blocks every call.
	Guarded bool   `json:"guarded"`
	Reason  string `json:"reason"`
}

// Kernel says whether this machine can run "wtguard exec".
type Kernel struct {
	Enforces bool `json:"enforces"`
	// Detail says with what, or why not.
	Detail string `json:"detail"`
}

// A Severity says how much a finding matters.
type Severity string

// The severities. Only a problem fails the examination.
const (
	Problem Severity = "problem"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Finding is something wrong or worth knowing, and what to do about it.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Path is the file, directory or symlink at fault, if there is one.
	Path string `json:"path,omitempty"`
	// Fix says what to do, and Command does it, where one command can.
	Fix     string `json:"fix,omitempty"`
	Command string `json:"command,omitempty"`
}

// An exam is one run.
type exam struct {
	Options
	Report
	// These are set once the fault has been reported.
	badLayout, badConfig bool
}

// Run examines everything. What cannot be read becomes a finding.
func Run(opts Options) Report {
	e := &exam{Options: opts, Report: Report{Config: []policy.Setting{}, Findings: []Finding{}}}
	agent, err := e.Loader.ForCommand("", e.Dir)
	e.Agent = Agent{Guarded: true, Reason: "all its calls are blocked until the problem below is mended"}
	if err == nil {
		e.Agent = Agent{Guarded: agent.Isolated(), Reason: agent.Standing()}
	}
	if err == nil && agent.Role() == policy.InTaskFolder {
		e.examineTaskFolder(agent.Held())
	} else {
		e.examineLayout(e.Dir)
	}
	if err == nil {
		e.examineBrokenLinks(agent.BrokenLinks())
	}
	e.examineEnvironment()
	e.examineConfig(agent, err)
	e.examineClients()
	e.examineKernel()
	order := []Severity{Problem, Warning, Note}
	slices.SortStableFunc(e.Findings, func(a, b Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	e.OK = e.Count(Problem) == 0
	return e.Report
}

// Count returns how many findings have a severity.
func (r Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func (e *exam) add(f Finding) {
	if !slices.Contains(e.Findings, f) {
		e.Findings = append(e.Findings, f)
	}
}

// examineConfig takes the agent in the current directory, or the error in loading it.
func (e *exam) examineConfig(agent *guarded.Agent, err error) {
	var all []policy.Setting
	if err == nil {
		all = agent.Settings()
	} else if !e.badLayout {
		all = []policy.Setting{{Key: "error", Value: err.Error()}}
	}
	for _, s := range all {
		message := s.Value
		if s.Key == "ignored" { // An error names its file itself.
			message = s.Source + ": " + message
		}
		switch s.Key {
		case "error":
			e.badConfig = true
			e.add(Finding{
				ID: "config", Severity: Problem, Message: message,
				Fix: "Correct the file. Until then the hook blocks the calls of agents in worktrees.",
			})
		case "ignored":
			e.add(Finding{
				ID: "config-ignored", Severity: Warning, Message: message,
				Fix:     "Remove it, move it to your own configuration file, or accept the file with 'wtguard trust'.",
				Command: shellquote.Join(e.Name, "trust", "--dry-run"),
			})
		default:
			e.Config = append(e.Config, s)
		}
	}
}

func (e *exam) examineKernel() {
	means, err := sandbox.Probe()
	if e.Kernel = (Kernel{true, means}); err != nil {
		e.Kernel = Kernel{Detail: err.Error()}
	}
}

func (e *exam) examineEnvironment() {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"} {
		if value := e.Env.Get(name); value != "" {
			e.add(Finding{
				ID: "git-environment", Severity: Problem,
				Message: name + " is exported as " + value + ", so git uses that whichever checkout it runs in",
				Fix:     "Unset it before you start an agent, and remove it from the file that exports it.",
				Command: "unset " + name,
			})
		}
	}
	if logical := e.Env.Get("PWD"); logical != e.Dir && files.Same(logical, e.Dir) {
		if link := firstSymlink("/", logical); link != "" {
			e.add(Finding{
				ID: "symlinked-path", Severity: Note, Path: link,
				Message: "the current directory " + logical + " crosses the symlink " + describeLink(link) +
					", so wtguard knows it as " + e.Dir,
			})
		}
	}
}
