package shellparse

import "strings"

// An invocation is the command line of a shell.
type invocation struct {
	settings []Word // options for set and shopt, each after its - or +
	startup  []Arg  // files that it sources first
	command  bool   // -c
	stdin    bool   // -s
	inert    bool   // it runs nothing
	operands []Arg
}

func parseInvocation(args []Arg, inZsh bool) (inv invocation, ok bool) {
	for len(args) > 0 {
		text, known := args[0].Word.Known()
		if !inv.command && args[0].Word.startsUnknown() {
			return inv, false
		}
		if !known || !startsOptions(text) {
			break
		}
		args = args[1:]
		if text == "--" || text == "-" {
			break
		}
		switch {
		case text == "--version" || text == "--help":
			inv.inert = true
		case (text == "--rcfile" || text == "--init-file") && len(args) > 0:
			inv.startup, args = append(inv.startup, args[0]), args[1:]
		case text == "--emulate" && len(args) > 0:
			if args[0].Word != "zsh" { // Another emulation counts as an option that is not known.
				inv.settings = append(inv.settings, "-emulate")
			}
			args = args[1:]
		case text == "--posix":
			inv.settings = append(inv.settings, "-posix")
		case !strings.HasPrefix(text, "--"):
			args = inv.letters(text, args, inZsh)
		default: // zsh takes every option by name.
			inv.settings = append(inv.settings, Word(text[1:]))
		}
	}
	if inv.operands = args; inZsh {
		inv.applyZshOptions()
	}
	return inv, true
}

// letters reads a bundle of options, and returns args without those that it takes.
func (inv *invocation) letters(bundle string, args []Arg, inZsh bool) []Arg {
	sign := Word(bundle[:1])
	for i, letter := range bundle[1:] {
		if rest := bundle[i+2:]; inZsh && letter == 'o' && rest != "" { // There the name may be attached.
			inv.settings = append(inv.settings, sign+Word(rest))
			break
		}
		if inZsh && letter == 'O' { // There it takes no name, and only corrects typing.
			continue
		}
		switch letter {
		case 'c':
			inv.command = true
		case 's':
			inv.stdin = true
		case 'n':
			inv.inert = sign == "-"
		case 'o', 'O':
			if len(args) > 0 {
				inv.settings, args = append(inv.settings, sign+args[0].Word), args[1:]
			}
		default:
			inv.settings = append(inv.settings, sign+Word(letter))
		}
	}
	return args
}

// applyZshOptions follows the options of zsh that decide whether it runs code, and from where.
func (inv *invocation) applyZshOptions() {
	for _, setting := range inv.settings {
		switch name := zshOptionName(setting[1:]); {
		case strings.HasSuffix(name, "exec"), !setting.known():
			inv.inert = false
		case strings.HasSuffix(name, "stdin"):
			inv.stdin = true
		}
	}
}
