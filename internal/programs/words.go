package programs

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/shellquote"
	sh "github.com/wtguard/wtguard/shellparse"
)

// among reports whether word is one of the space-separated words in list.
func among(word, list string) bool {
	if !strings.Contains(list, word) {
		return false // Most lists need not be split.
	}
	for list != "" {
		var item string
		if item, list, _ = strings.Cut(list, " "); item == word {
			return true
		}
	}
	return false
}

// containsAnyOf reports whether text holds any of the space-separated parts.
func containsAnyOf(text, parts string) bool {
	for part := range strings.FieldsSeq(parts) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// anyContains reports whether the text of any of args holds part.
func anyContains(args []sh.Arg, part string) bool {
	return slices.ContainsFunc(args, func(a sh.Arg) bool { return strings.Contains(string(a.Word), part) })
}

// hasAny reports whether any of args is one of the space-separated words.
func hasAny(args []sh.Arg, words string) bool {
	return slices.ContainsFunc(args, func(a sh.Arg) bool { return among(string(a.Word), words) })
}

// splitAt returns the parts of text between any of the separators.
func splitAt(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// from returns args without its first n.
func from(args []sh.Arg, n int) []sh.Arg { return args[min(n, len(args)):] }

// first returns at most the first n of args.
func first(args []sh.Arg, n int) []sh.Arg { return args[:min(n, len(args))] }

// cutArgs splits args around the first one that is separator.
func cutArgs(args []sh.Arg, separator sh.Word) (before, after []sh.Arg, found bool) {
	i := slices.IndexFunc(args, func(a sh.Arg) bool { return a.Word == separator })
	if i < 0 {
		return args, nil, false
	}
	return args[:i], args[i+1:], true
}

// joined returns args as one argument, with sep between them.
func joined(args []sh.Arg, sep string) sh.Arg {
	if len(args) == 0 {
		return sh.Arg{}
	}
	words, span := make([]string, len(args)), args[0].Span
	for i, arg := range args {
		words[i] = string(arg.Word)
		span = sh.Span{Start: min(span.Start, arg.Span.Start), End: max(span.End, arg.Span.End)}
	}
	return sh.Arg{Word: sh.Word(strings.Join(words, sep)), Span: span}
}

// lineOf returns the stream that holds exactly words, one to a line.
func lineOf(words ...sh.Word) sh.Stream {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(string(w))
		text.WriteByte('\n')
	}
	return sh.Text(sh.Word(text.String()))
}

func isKnown(w sh.Word) bool {
	_, ok := w.Known()
	return ok
}

// knownPart returns a path whole if it leads to a known place, and otherwise
// the text before its first unknown part.
func knownPart(path sh.Word) sh.Word {
	if path.Bounded() {
		return path
	}
	return sh.Word(path.Prefix())
}

func hasSuffix(w sh.Word, suffix string) bool { return strings.HasSuffix(string(w), suffix) }

func replaceAll(w, old, with sh.Word) sh.Word {
	return sh.Word(strings.ReplaceAll(string(w), string(old), string(with)))
}

// withoutExtension drops the last dot of a path's base name and what follows it.
func withoutExtension(path sh.Word) sh.Word {
	if i := strings.LastIndexAny(string(path), "./\x00"); i > 0 && path[i] == '.' && path[i-1] != '/' {
		return path[:i]
	}
	return path
}

// globSuffix returns text that ends the base name of all that pattern matches.
func globSuffix(pattern sh.Word) sh.Word {
	suffix := pattern.Suffix()
	suffix = suffix[strings.LastIndexAny(suffix, `*?]}\/`)+1:]
	if strings.Trim(suffix, ".") == "" {
		return ""
	}
	return sh.Word(suffix)
}

// splitQuoted splits text at blanks, honouring quotes and backslashes as xargs
// and env -S do.
func splitQuoted(text sh.Word) []sh.Word { return shellquote.Split(text, " \t\n", `'"`) }
