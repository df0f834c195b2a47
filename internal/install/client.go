package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/install/settings"
	"github.com/wtguard/wtguard/internal/state"
)

// A clientInstaller plans the changes to one client's settings.
type clientInstaller struct{ agent.Setup }

func clientTarget(c agent.Client) Target {
	in := clientInstaller{c.Setup()}
	project, _ := in.ProjectFile("MAIN", "WORKTREE")
	return Target{
		Name:    in.Name,
		Summary: fmt.Sprintf("%-13s%s\n%13s%s", in.Title, in.UserFile([]string{"HOME=~"}), "", project),
		present: in.present, install: in.install, uninstall: in.uninstall,
	}
}

func (in clientInstaller) present(r Request) bool {
	if in.OnMachine(os.Environ()) {
		return true
	}
	// A project's hook may outlast the client.
	file, _, err := in.open(r)
	return r.Project && err == nil && in.isIn(file)
}

func (in clientInstaller) install(r Request) (Plan, error) {
	if !utf8.ValidString(r.program) {
		return Plan{}, fmt.Errorf("JSON cannot hold the path %s, which is not UTF-8: move wtguard", r.program)
	}
	file, reach, err := in.open(r)
	if err != nil {
		return Plan{}, err
	}
	if in.Conflict != nil {
		if err := in.Conflict(file); err != nil {
			return Plan{}, leftAlone(fmt.Errorf("%s: %w", file.Path, err))
		}
	}
	line := append(settings.Line{r.program, "hook", "--client", in.Name}, r.Args...)
	slot := in.slot()
	slot.Self = r.program
	earlier := slices.DeleteFunc(in.HooksIn(file, slot), func(h settings.Hook) bool {
		return slices.Equal(h.Line, line) && in.IsStandard(file, slot, h)
	})
	if err := in.add(file, slot, line, r); err != nil {
		return Plan{}, leftAlone(fmt.Errorf("%s: %w", file.Path, err))
	}
	p := settingsPlan(file)
	if rejected := in.Rejects(file.Document); rejected != "" {
		p.Todo = append(p.Todo, fmt.Sprintf(
			"Save this file without %s. Until then %s cannot read it, and the hook does not run.", rejected, in.Title))
	}
	if p.apply == nil {
		return p, nil
	}
	for _, hook := range earlier {
		p.Notes = append(p.Notes, "This replaces: "+hook.Line.String())
	}
	if reach != "" {
		p.Notes = append(p.Notes, reach)
	}
	if in.Afterwards != "" {
		p.Todo = append(p.Todo, in.Afterwards)
	}
	return p, nil
}

func (in clientInstaller) uninstall(r Request) (Plan, error) {
	file, _, err := in.open(r)
	if err != nil {
		return Plan{}, err
	}
	if err := in.remove(file); err != nil {
		return Plan{}, leftAlone(fmt.Errorf("%s: %w", file.Path, err))
	}
	p := settingsPlan(file)
	r.Project = !r.Project
	if other, _, err := in.open(r); err == nil && other.Path != file.Path && len(in.HooksIn(other, in.slot())) > 0 {
		how := "without"
		if r.Project {
			how = "with"
		}
		p.Notes = append(p.Notes,
			fmt.Sprintf("The hook is still in %s: uninstall %s --project to remove that.", other.Path, how))
	}
	return p, nil
}

// add makes line the one hook of wtguard's in file.
func (in clientInstaller) add(file *settings.File, slot settings.Slot, line settings.Line, r Request) error {
	if in.Plugin != "" {
		if file.Original != "" && !in.isIn(file) {
			return errors.New("wtguard did not write this plugin, so rename it first")
		}
		file.Replace(in.PluginText(line))
		return nil
	}
	err := cmp.Or(file.Require(in.Required), file.SetHook(slot, in.Entry(line.String())))
	for _, slot.Keys = range in.StartSlots() {
		err = cmp.Or(err, file.SetHook(slot, in.Start.Entry(line.String())))
	}
	return cmp.Or(err, setShellPrefix(file, r))
}

// remove takes out of file only what add has put there.
func (in clientInstaller) remove(file *settings.File) error {
	if _, wrapped := shellPrefix(file); !wrapped && !in.isIn(file) {
		return nil
	}
	if in.Plugin != "" {
		file.Replace("")
		return nil
	}
	err := removeShellPrefix(file)
	for _, slot := range slices.Backward(in.slots()) {
		err = errors.Join(err, file.RemoveHooks(slot))
	}
	return errors.Join(err, file.Release())
}

func (in clientInstaller) slot() settings.Slot {
	self, _ := os.Executable() // Without it, a hook is still known by its name.
	return settings.Slot{Keys: in.Hooks, Self: self, Env: os.Environ()}
}

// slots returns the slot of the tool event, and then those of the start events.
func (in clientInstaller) slots() []settings.Slot {
	slot := in.slot()
	all := []settings.Slot{slot}
	for _, slot.Keys = range in.StartSlots() {
		all = append(all, slot)
	}
	return all
}

// isIn reports whether file calls wtguard at any event.
func (in clientInstaller) isIn(file *settings.File) bool {
	if in.Plugin != "" {
		return agent.IsPlugin(file.Original)
	}
	return slices.ContainsFunc(in.slots(), func(slot settings.Slot) bool { return len(file.Hooks(slot)) > 0 })
}

// open returns the settings file of the chosen scope, and a sentence on how far it reaches.
func (in clientInstaller) open(r Request) (_ *settings.File, reach string, _ error) {
	path := in.UserFile(os.Environ())
	if r.Project {
		main, own, err := projectRoots()
		if err != nil {
			return nil, "", err
		}
		if path, reach = in.ProjectFile(main, own); !filepath.IsAbs(path) {
			return nil, "", fmt.Errorf(
				"%s reads a project's hooks from the main checkout, and none was found: leave out --project", in.Title)
		}
	} else if !filepath.IsAbs(path) {
		return nil, "", fmt.Errorf(
			"cannot find the settings of %s: HOME, or the client's own variable, must be an absolute path", in.Title)
	}
	store, _ := state.Locate(os.Getenv) // Without one, uninstall tidies less away.
	file, err := in.Open(path, store)
	if err != nil {
		return nil, "", leftAlone(err)
	}
	return file, reach, nil
}

// projectRoots returns the main checkout, or "" if there is none, and the current one.
func projectRoots() (main, own string, err error) {
	layout, err := guarded.CurrentLayout()
	if err != nil {
		return "", "", fmt.Errorf("--project needs a checkout to run in: %w", err)
	}
	if layout.Own().Root == layout.CommonDir() {
		return "", "", errors.New("--project needs a checkout to run in, and this is a git directory")
	}
	checkout, _ := layout.Main()
	return checkout.Root, layout.Own().Root, nil
}

func settingsPlan(file *settings.File) Plan {
	p := Plan{Path: file.Path, Before: file.Original, After: file.Text()}
	if file.Changed() {
		p.apply = file.Save
	}
	return p
}

func leftAlone(err error) error { return fmt.Errorf("%w; the file was left as it is", err) }
