// Package shellquote writes text so that any POSIX shell reads it back unchanged,
// and splits text as the programs do that borrow the shell's quotes.
package shellquote

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word returns text as one shell word, quoted only if it needs to be.
//
// Control characters stay as they are, so escape the result before it reaches a terminal.
func Word(text string) string {
	word, err := syntax.Quote(text, syntax.LangPOSIX)
	if err != nil { // POSIX has no escapes for what cannot be printed.
		return Single(text)
	}
	return word
}

// Single returns text in single quotes, even if it needs none, as ${v@Q} and GNU parallel do.
func Single[T ~string](text T) T { return "'" + T(strings.ReplaceAll(string(text), "'", `'\''`)) + "'" }

// Join returns the command line that has these words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Word(word)
	}
	return strings.Join(quoted, " ")
}

// Split returns the words between the separators in text, without their quoting. It expands
// nothing. A backslash escapes the next byte, except inside the quotes that rawQuotes lists.
func Split[T ~string](text T, separators, rawQuotes string) (words []T) {
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quote == 0 && strings.IndexByte(separators, b) >= 0:
			if started {
				words, word, started = append(words, T(word)), word[:0], false
			}
			continue
		case quote == 0 && (b == '\'' || b == '"'):
			quote = b
		case quote != 0 && b == quote:
			quote = 0
		case b == '\\' && strings.IndexByte(rawQuotes, quote) < 0 && i+1 < len(text):
			i++
			word = append(word, text[i])
		default:
			word = append(word, b)
		}
		started = true
	}
	if started {
		words = append(words, T(word))
	}
	return words
}
