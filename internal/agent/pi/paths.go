package pi

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/policy"
)

// addSpellings adds to each call the other paths that pi may take its paths for.
// Which one it uses depends on its version, so all count.
func addSpellings(calls []policy.Call, home string) error {
	for i := range calls {
		call := &calls[i]
		add := func(path string) {
			if path != "" && !slices.Contains(call.Paths, path) {
				call.Paths = append(call.Paths, path)
			}
		}
		for _, written := range call.Paths {
			for _, spelling := range []string{written, strings.TrimPrefix(plainSpaces(written), "@")} {
				path, err := files.FromURL(spelling)
				if err != nil {
					return err
				}
				path = files.ExpandTilde(path, home)
				add(path)
				for _, other := range lookAlikes(path) {
					if other != path && exists(files.From(call.Dir, other)) {
						add(other)
					}
				}
			}
		}
	}
	return nil
}

// lookAlikes returns the names that pi tries for a file that is missing. macOS gives them to screenshots.
func lookAlikes(path string) []string {
	return []string{
		plainSpaces(path),
		strings.ReplaceAll(path, "'", "\u2019"),
		strings.NewReplacer(" AM.", "\u202fAM.", " PM.", "\u202fPM.", " am.", "\u202fam.", " pm.", "\u202fpm.").
			Replace(path),
	}
}

func exists(path string) bool {
	_, err := os.Lstat(filepath.Clean(path))
	return err == nil
}

func plainSpaces(path string) string {
	const ogham = '\u1680' // The one space that pi leaves alone.
	return strings.Map(func(r rune) rune {
		if r != ogham && unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, path)
}
