package codex

// A call may name a shell other than the user's. Only the transcript shows that, not the payload.

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/shellparse"
)

// dialects returns the languages that the command of call id may be run in. It
// does not wait for the transcript, which would slow every call that is not in it.
func dialects(path, id, command string, env environ.List) []shellparse.Dialect {
	usual := shellChoice.Program(env)
	var found []shellparse.Dialect
	if record := latestCall(path, id); bytes.Contains(record, []byte("shell")) {
		calls, _ := recordedCalls(record, command, "/") // What a script computes is not known.
		for _, call := range calls {
			found = append(found, known.DialectOf(cmp.Or(call.shell, usual)))
		}
	}
	if len(found) == 0 {
		return []shellparse.Dialect{known.DialectOf(usual)}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// latestCall returns the record that asks for call id, if it is near the end of the transcript.
func latestCall(path, id string) []byte {
	file, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	tail, _ := files.Tail(file, firstWindow) // What was not read holds no record.
	return findCall(tail, id)
}
