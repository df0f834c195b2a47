package gitredirect

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

const configOptions = `global system local worktree f,file= blob= e,edit add,append replace-all unset unset-all
	rename-section remove-section l,list get get-all get-regexp get-urlmatch get-color get-colorbool
	t,type= default= comment= value= url= all`

// configActions maps the options and verbs of git config to what they do.
var configActions = map[string]string{
	"set": "set", "append": "set", "replace-all": "set",
	"unset": "unset", "unset-all": "unset",
	"remove-section": "remove-section", "rename-section": "rename-section", "edit": "edit",
	"list": "get", "get": "get", "get-all": "get", "get-regexp": "get",
	"get-urlmatch": "get", "get-color": "get", "get-colorbool": "get",
}

// configAction returns what git config is asked to do, and to which operands.
func (a *arguments) configAction() (string, []shellparse.Arg) {
	if verb, ok := a.operand(0); ok && configActions[string(verb.Word)] != "" {
		return configActions[string(verb.Word)], a.from(1)
	}
	for _, o := range a.options {
		if action := configActions[o.name]; action != "" {
			return action, a.operands
		}
	}
	if len(a.operands) > 1 || len(a.operands) == 1 && a.operands[0].Many && !a.operands[0].Word.Bounded() {
		return "set", a.operands
	}
	return "get", nil
}

func (g *Invocation) inspectConfig() {
	action, operands := g.args.configAction()
	file, named := g.configFile()
	shared := !named || g.resolve("", file.Word) == g.Repository.CommonDir.Path+"/config"
	if named && !g.args.has("worktree") {
		g.ReadOnly = !shared
	}
	if action == "get" || action != "edit" && len(operands) == 0 {
		if g.ReadOnly = true; g.args.has("file") {
			g.report(shellparse.Read, file)
		}
		return
	}

	change := Change{Kind: UnsetConfig, Target: shellparse.Anything, Span: g.at.Span}
	var added *setting
	switch action {
	case "set":
		value := shellparse.Anything
		if len(operands) > 1 {
			value = operands[1].Word
		}
		s := g.newSetting(operands[0], value)
		if !g.args.has("append") && g.alreadySet(file.Word, s) {
			return
		}
		added, change = &s, Change{Kind: SetConfig, Target: s.key, Value: value, Span: operands[0].Span}
	case "unset":
		change.Target, change.Span = shellparse.Word(worktree.CanonicalKey(string(operands[0].Word))), operands[0].Span
		if isKnown(file.Word+change.Target) && len(g.readSettings(file.Word, "").all(string(change.Target))) == 0 {
			return
		}
	case "remove-section", "rename-section":
		change.Target, change.Span = sectionKey(operands[0].Word), operands[0].Span
		if len(operands) > 1 && shared {
			g.change(Change{Kind: SetConfig, Target: sectionKey(operands[1].Word), Value: shellparse.Anything, Span: operands[1].Span})
		}
	case "edit":
		change.Kind = SetConfig
	}

	if shared {
		g.change(change)
	} else if !g.args.has("worktree") {
		g.then(func() { g.rewriteConfig(file, action == "set" || action == "unset") })
	}
	if added != nil && named && g.args.has("worktree") {
		// Git got this far only with the extension, which sparse-checkout switches on unasked.
		g.then(func() {
			g.rememberSetting(g.Repository.CommonDir.Path+"/config", setting{"extensions.worktreeconfig", g.at.With("true")})
		})
	}
	if added != nil {
		g.then(func() { g.plant(file.Word, *added) })
	}
}

func sectionKey(section shellparse.Word) shellparse.Word {
	return shellparse.Word(worktree.CanonicalKey(string(section) + "."))
}

// configFile returns the file that git config works on, and whether the command chooses it.
func (g *Invocation) configFile() (shellparse.Arg, bool) {
	if file, ok := g.args.value("file"); ok {
		return file, true
	}
	var files []shellparse.Word
	switch {
	case g.args.has("global"):
		files = g.globalFiles()
	case g.args.has("system"):
		files = g.systemFiles()
	case g.args.has("worktree"):
		// Without the extension git refuses, unless there are no other worktrees.
		if r := g.Repository; r.GitDir.Path != r.CommonDir.Path || g.config().mayBeTrue("extensions.worktreeconfig") {
			return g.at.With(g.Repository.GitDir.Path + "/config.worktree"), true
		}
		return g.at.With(g.Repository.CommonDir.Path + "/config"), false
	default:
		if file, set := g.cmd.Env("GIT_CONFIG"); set {
			return file, true
		}
		return g.at.With(g.Repository.CommonDir.Path + "/config"), false
	}
	scope, _ := g.args.value("global", "system")
	for _, file := range slices.Backward(files) {
		if g.cmd.Stat(file).Kind == shellparse.File {
			return scope.With(file), true
		}
	}
	if len(files) == 0 {
		return scope.With("/dev/null"), true
	}
	return scope.With(files[len(files)-1]), true
}

// alreadySet reports whether file has s as the key's only value. Set-up scripts
// often repeat what is there.
func (g *Invocation) alreadySet(file shellparse.Word, s setting) bool {
	if !isKnown(file + s.key + s.value.Word) {
		return false
	}
	values := g.readSettings(file, "").all(string(s.key))
	return len(values) == 1 && values[0].Word == s.value.Word
}

// rewriteConfig reports a write to a config file other than the shared one. With
// keep, later steps still know the settings that were in it.
func (g *Invocation) rewriteConfig(file shellparse.Arg, keep bool) {
	text, known := g.cmd.ReadFile(file.Word)
	known = known || g.cmd.Stat(file.Word).Kind == shellparse.Absent
	g.cmd.Report(shellparse.Write, shellparse.Single, file)
	if keep && known {
		g.cmd.PutFile(file.Word, shellparse.Text(text))
	}
}

// plant records a new setting. A program or work tree that it names is reported
// now, since the run of git that uses it may be hidden inside some other program.
func (g *Invocation) plant(file shellparse.Word, s setting) {
	g.rememberSetting(file, s)
	if kind, ok := s.program(); ok {
		g.runSetting(kind, s.value)
	}
	if s.key == "core.worktree" {
		g.cmd.Report(shellparse.Work, shellparse.Single, s.value.With(g.resolve(file.Dir(), s.value.Word)))
	}
}

// setShared records a setting that a subcommand other than config writes.
func (g *Invocation) setShared(key, value shellparse.Word, at shellparse.Arg) {
	if !g.alreadySet(g.Repository.CommonDir.Path+"/config", setting{key, at.With(value)}) {
		g.change(Change{Kind: SetConfig, Target: key, Value: value, Span: at.Span})
	}
}

func (g *Invocation) inspectRemoteAdd() {
	name, _ := g.args.operand(0)
	url, ok := g.args.operand(1)
	if !ok {
		return
	}
	// Git refuses a name that is taken, so only a mirror's refspec can do harm.
	if mode, ok := g.args.value("mirror"); ok && mode.Word != "push" {
		g.changeRef(MoveRef, mode.With("refs/"+anyRef), Unchecked)
	}
	g.then(func() {
		g.rememberSetting(g.Repository.CommonDir.Path+"/config", setting{"remote." + name.Word + ".url", url})
		if g.args.has("mirror") {
			g.rememberSetting(g.Repository.CommonDir.Path+"/config", setting{"remote." + name.Word + ".mirror", url.With("true")})
		}
	})
}

func (g *Invocation) inspectRemoteChange() {
	name, ok := g.args.operand(0)
	if !ok {
		return
	}
	section := "remote." + name.Word + "."
	switch value, _ := g.args.operand(1); strings.TrimPrefix(g.Name, "remote ") {
	case "set-url":
		key := section + "url"
		if g.args.has("push") {
			key = section + "pushurl"
		}
		if len(g.args.options) > 0 {
			g.change(Change{Kind: SetConfig, Target: key, Value: value.Word, Span: name.Span})
		} else {
			g.setShared(key, value.Word, name)
		}
		g.then(func() { g.rememberSetting(g.Repository.CommonDir.Path+"/config", setting{key, value}) })
	case "set-branches":
		g.change(Change{Kind: SetConfig, Target: section + "fetch", Value: shellparse.Anything, Span: name.Span})
	default:
		g.change(Change{Kind: UnsetConfig, Target: section, Span: name.Span})
	}
}

// inspectRegistration covers the maintenance verbs that sign a repository up or off.
func (g *Invocation) inspectRegistration() {
	g.setShared("maintenance.auto", "false", g.at)
	if file, named := g.args.value("config-file"); named {
		g.then(func() { g.rewriteConfig(file, true) })
	} else {
		g.rewriteGlobalConfig()
	}
}

func (g *Invocation) rewriteGlobalConfig() {
	if files := g.globalFiles(); len(files) > 0 {
		g.then(func() { g.rewriteConfig(g.at.With(files[len(files)-1]), true) })
	}
}

// inspectLFSSetup covers the verbs of git lfs that add or remove its hooks and filter.
func (g *Invocation) inspectLFSSetup() {
	a := &g.args
	_, hasFilter := g.config().get("filter.lfs.clean")
	if !a.has("skip-repo", "manual") && g.Repository.GitDir.found() {
		hook := g.gitPath("hooks/pre-push")
		if text, _ := g.cmd.ReadFile(hook); g.Name == "lfs uninstall" || !strings.Contains(string(text), "git lfs pre-push") {
			g.report(shellparse.Write, g.at.With(hook))
		}
	}
	switch {
	case g.Name == "lfs update", a.has("worktree"), g.Name == "lfs install" && hasFilter && len(a.options) == 0:
	case a.has("local"):
		g.change(Change{Kind: SetConfig, Target: "filter.lfs.", Value: shellparse.Anything, Span: g.at.Span})
	default:
		g.rewriteGlobalConfig()
	}
}
