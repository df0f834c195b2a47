package policy

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wtguard/wtguard/internal/ignore"
	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/programs"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/internal/treewalk"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// A judge applies the rules to one call. It is the tracer's handler.
type judge struct {
	agent  *Guard   // what was asked
	guards []*Guard // its members
	guard  *Guard   // the member whose rules apply just now
	isEcho bool     // another member has already judged this step, and put it in the explanation
	call   Call
	disk   callDisk // for what is read for this call alone

	confined bool // the kernel layer backs up the whole call

	secrets []string // the contents of files that the trace took for values
	isBlind bool     // the trace takes no file's content for a value

	findings []Finding
	warnings []Finding
	edits    []edit
	detours  []detour
	named    []string // the resolved paths that the call names
	explains bool
	steps    []Step

	worktrees worktreeLog

	scratch   []string                    // the roots of worktrees that the call or an earlier one adds
	added     []string                    // those of them that are new and fully known
	running   *run                        // the innermost program being modelled
	copies    map[string]*committedScript // scripts as the main checkout has them
	walker    treewalk.Walker             // looks for listed files
	ignores   ignore.Matcher              // tells which files git ignores
	listsLink bool                        // a program has listed files that may include a pinned worktree's .git
	compared  int                         // files seen in looking for hard links

	trustedNames map[string]bool       // see singlesOut
	unlisted     map[searchedTree]bool // the trees that hold no listed file
}

// A run is what a program has been seen to do so far.
type run struct {
	cmd   *shellparse.Command
	step  int // its place in the explanation
	works bool
	// confined is set if the kernel layer backs it up.
	confined bool
	// near holds the trusted files that it may have put in place by changing a directory above them.
	near    []nearMiss
	anchors []movedAnchor
}

func (g *Guard) newJudge(call Call) *judge {
	if call.Dir == "" {
		call.Dir = g.Worktree()
	}
	j := &judge{agent: g, call: call, scratch: slices.Concat(g.scratch, call.Scratch)}
	j.disk.disk, j.walker.ReadDir, j.ignores.Disk = g.watched.disk, j.disk.ReadDir, &j.disk
	j.unlisted = map[searchedTree]bool{}
	j.guards = g.members(j.scratch)
	j.guard = j.nearest(call.Dir)
	j.confined = call.Supervised && call.Kind == Shell && j.canSupervise()
	return j
}

func (j *judge) run() {
	switch j.call.Kind {
	case Shell, MaybeShell:
		j.trace(j.call.Command)
	case PowerShell:
		j.powerShell()
	case WriteFiles:
		j.files(shellparse.Write, shellparse.Single)
	case MaybeWriteFiles:
		j.files(shellparse.Mention, shellparse.Single)
	case ReadFiles:
		j.files(shellparse.Read, shellparse.Single)
	case SearchFiles:
		j.files(shellparse.Read, shellparse.Tree)
	default:
		j.Problem(shellparse.Problem{Cause: shellparse.UnknownValue, Reason: "the kind of call is not known"})
	}
	j.settleDetours()
	j.checkDisk()
}

func (j *judge) trace(code string) {
	g := j.guard
	shellparse.Trace(code, shellparse.Config{
		Dir: j.call.Dir, Env: g.env, Disk: &j.disk, Handler: j, Installed: j.installed, Forgiven: j.forgives,
		Interactive: j.call.Interactive, Dialect: j.call.Dialect, Skippable: j.skippable, SinglesOut: j.singlesOut,
	})
}

// powerShell treats the code as the arguments of a program that is not known.
func (j *judge) powerShell() {
	whole := shellparse.Span{End: len(j.call.Command)}
	for g := range j.turns(j.call.Dir) {
		if g.Profile() == Strict {
			j.refuse(whole, shellparse.Origin{}, Finding{
				Rule: Untraceable, Message: "cannot trace this: it is PowerShell", Hint: "Use the Bash tool instead.",
			})
		}
	}
	if len(j.findings) > 0 {
		return
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n;|&()<>{},'\"", r) }
	words := strings.FieldsFunc(j.call.Command, isSeparator)
	slices.Sort(words)
	args := []string{"pwsh", "-Command", shellquote.Word(j.call.Command)}
	for _, word := range slices.Compact(words) {
		args = append(args, shellquote.Word(strings.ReplaceAll(word, `\`, "/")))
	}
	inner := j.agent.newJudge(Call{Dir: j.call.Dir, Command: strings.Join(args, " "), Scratch: j.call.Scratch})
	inner.run()
	for _, f := range inner.findings {
		f.Suggestion = ""
		j.refuseAlways(whole, shellparse.Origin{}, f)
	}
	for _, f := range inner.warnings {
		j.record(&j.warnings, whole, shellparse.Origin{}, f)
	}
}

// files judges a file tool.
func (j *judge) files(op shellparse.Op, reach shellparse.Reach) {
	for _, name := range j.call.Paths {
		for _, reading := range j.readings(name, reach) {
			word := shellparse.Word(reading)
			targets, ok := shellparse.Resolve(&j.disk, j.call.Dir, op, reach, word)
			if strings.Contains(reading, "\x00") || !ok && op.Changes() {
				j.Problem(shellparse.Problem{Reason: "the path " + shellquote.Word(reading) + " cannot be resolved"})
				break
			}
			for _, target := range targets {
				j.Effect(shellparse.Effect{Op: op, Path: shellparse.Arg{Word: word}, Target: target})
			}
		}
	}
}

// readings returns the paths that a file tool may take name for. Some clients
// resolve ".." as text, and others leave it to the kernel, which follows symlinks first.
func (j *judge) readings(name string, reach shellparse.Reach) (readings []string) {
	var start string // It is kept apart, because no character in it is a wildcard.
	if home := j.guard.env.Get("HOME"); home != "" && strings.HasPrefix(name+"/", "~/") {
		start, name = home+"/", "."+name[1:]
	}
	for _, name := range []string{name, path.Clean(name)} {
		if reach == shellparse.Tree {
			name = searchRoot(name)
		}
		readings = append(readings, start+name, path.Clean(start+name))
	}
	return slices.Compact(readings)
}

// searchRoot returns the directory that holds all that a glob pattern can match.
func searchRoot(pattern string) string {
	i := strings.IndexAny(pattern, "*?[{")
	if i < 0 {
		return pattern
	}
	root, _ := path.Split(pattern[:i])
	return root + strings.Repeat("../", strings.Count(pattern[i:], "..")) + "."
}

// Run implements [shellparse.Handler].
func (j *judge) Run(c *shellparse.Command) (result shellparse.Result) {
	outer, this := j.running, &run{cmd: c, step: j.beginStep(c)}
	this.confined = j.isConfined() && !delegates(c) || j.confines(c)
	j.running = this
	defer func() { j.running = outer }()
	if isGit(c.Name()) {
		result = j.runGit(c)
	} else if result = programs.Run(c); this.works {
		for range j.turns(j.call.Dir) {
			j.checkGitEnv(c)
		}
	}
	if c.Name() == "wtguard" && slices.ContainsFunc(c.Args, func(a shellparse.Arg) bool { return a.Word == "exec" }) {
		j.checkConfigEnv(c)
	}
	j.checkPlanted(c, this.near)
	j.checkAnchors(c, this.anchors)
	return result
}

// refuse records a finding at a place in the command, at its rule's level. It
// reports whether that made a new refusal.
func (j *judge) refuse(at shellparse.Span, origin shellparse.Origin, f Finding) bool {
	if f.Rule == Untraceable && j.isConfined() {
		return false
	}
	return j.refuseAnywhere(at, origin, f)
}

// refuseAnywhere is like refuse, for what the kernel layer does not make up for.
func (j *judge) refuseAnywhere(at shellparse.Span, origin shellparse.Origin, f Finding) bool {
	if j.call.Kind == MaybeShell && f.provesNothing() {
		return false
	}
	level := j.guard.level(f.Rule)
	if level == levelWarn {
		f.Suggestion = ""
		j.record(&j.warnings, at, origin, f)
	}
	return level == levelDeny && j.record(&j.findings, at, origin, f)
}

// refuseAlways refuses whatever the rule's level, for what would let the agent loosen the guard.
func (j *judge) refuseAlways(at shellparse.Span, origin shellparse.Origin, f Finding) {
	j.record(&j.findings, at, origin, f)
}

func (j *judge) record(list *[]Finding, at shellparse.Span, origin shellparse.Origin, f Finding) bool {
	f.Start, f.End, f.Script, f.ScriptLine = at.Start, at.End, origin.Script, origin.Line
	forgiven := f.provesNothing() && j.forgives(origin)
	if forgiven || len(*list) == limits.Max.Findings || slices.ContainsFunc(*list, f.repeats) {
		return false
	}
	if command := j.call.Command; command != "" {
		before := command[:min(at.Start, len(command))]
		f.Line = strings.Count(before, "\n") + 1
		f.Column = utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	}
	*list = append(*list, f)
	return true
}

// isRepeat reports whether recording f at that place would add nothing.
func (j *judge) isRepeat(at shellparse.Span, origin shellparse.Origin, f Finding) bool {
	f.Start, f.End, f.Script, f.ScriptLine = at.Start, at.End, origin.Script, origin.Line
	return slices.ContainsFunc(j.findings, f.repeats) || slices.ContainsFunc(j.warnings, f.repeats)
}

// provesNothing reports whether f is about how a command is written, and shows no escape.
func (f Finding) provesNothing() bool {
	return f.Rule == Untraceable || f.Rule == BraceExpansion || f.Rule == UnquotedHeredoc
}

// repeats reports whether f adds nothing to an earlier finding.
func (f Finding) repeats(earlier Finding) bool {
	if f.Rule != earlier.Rule || f.Writes != earlier.Writes || f.Owner != earlier.Owner {
		return false
	}
	sameWords := f.Start == earlier.Start && f.End == earlier.End
	sameLine := f.Script == earlier.Script && f.ScriptLine == earlier.ScriptLine
	// A file tool has no words to point at, so its targets tell its findings apart.
	sameTarget := f.End > 0 || f.Target == earlier.Target
	sameStep := sameWords && sameLine && sameTarget
	return sameStep || f.Rule == WorkingDirectory
}

// owner returns whose a resolved path is.
func (j *judge) owner(name string) worktree.Owner {
	for _, root := range j.scratch {
		if paths.Contains(root, name) {
			return worktree.Owner{Kind: worktree.Self, Root: root}
		}
	}
	owner, err := j.guard.layout.Owner(name)
	j.checkLayout(err)
	return j.guard.containedOwner(name, owner)
}

// beneath returns the protected owners below a resolved directory.
func (j *judge) beneath(dir string) []worktree.Owner {
	owners, err := j.guard.layout.Beneath(dir)
	j.checkLayout(err)
	return slices.DeleteFunc(owners, func(o worktree.Owner) bool { return slices.Contains(j.scratch, o.Root) })
}

// adopt makes a worktree that the call adds the agent's own.
func (j *judge) adopt(root shellparse.Word) {
	if slices.Contains(j.scratch, root.String()) {
		return
	}
	j.scratch = append(j.scratch, root.String())
	if known, ok := root.Known(); ok {
		j.added = append(j.added, known)
	}
}
