package codex

// Before version 0.166, Codex sends the session's directory as cwd, wherever
// the command runs. The call's workdir is then only in the transcript.

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

var (
	errCallNotLogged   = errors.New("its transcript does not show the call")
	errWorkdirComputed = errors.New("the script computes it")
)

// firstWindow is how much of the end of a transcript is searched for a call at first.
const firstWindow = 64 << 10

// workdirs returns the directories that the command of call id may start in.
// An error completes the sentence "Codex does not pass it on, and …".
func workdirs(path, id, command, cwd string) ([]string, error) {
	// Without a transcript the version is unknown, and taken to be recent.
	if !isFile(path) {
		return []string{cwd}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("its transcript cannot be read: %w", err)
	}
	defer file.Close()
	// If the hook does not run in cwd, a newer version has resumed the session, and cwd is the workdir.
	if !hidesWorkdir(file) || !files.Same(".", cwd) {
		return []string{cwd}, nil
	}
	// The call is nearly always the last record, but is written in the background.
	for attempt, window := range [...]int{firstWindow, 4 << 20, 64 << 20} {
		time.Sleep(time.Duration(attempt) * 50 * time.Millisecond)
		tail, err := files.Tail(file, window)
		if err != nil {
			return nil, fmt.Errorf("its transcript cannot be read: %w", err)
		}
		if record := findCall(tail, id); record != nil {
			return recordWorkdirs(record, command, cwd)
		}
	}
	return nil, errCallNotLogged
}

// isFile reports whether path is a regular file. Opening any other kind could block.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// hidesWorkdir reports whether the session was begun by a version before 0.166.
func hidesWorkdir(file io.ReaderAt) bool {
	// The first record goes on with all the model's instructions.
	head := make([]byte, 4<<10)
	n, _ := file.ReadAt(head, 0) // A short file is no error.
	_, version, _ := bytes.Cut(head[:n], []byte(`"cli_version":"0.`))
	digits, _, _ := bytes.Cut(version, []byte("."))
	minor, err := strconv.Atoi(string(digits))
	return err == nil && minor < 166
}

// findCall returns the record that asks for call id, or nil. A call made
// by a script has an id that is logged nowhere, and belongs to the last script.
func findCall(tail []byte, id string) []byte {
	key, want := "call_id", id
	if strings.HasPrefix(id, "exec-") {
		key, want = "name", "exec"
	}
	mark := []byte(agent.Quote(want))
	for _, line := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		if !bytes.Contains(line, mark) {
			continue
		}
		// A line that the window cuts is no object, and matches nothing.
		record, _ := agent.ParseObject(line)
		call, _ := record.Object("payload")
		if kind, _ := call.String("type"); strings.HasSuffix(kind, "_call") && call.Is(key, want) {
			return line
		}
	}
	return nil
}

// recordWorkdirs returns the directories in which a record runs command.
func recordWorkdirs(record []byte, command, cwd string) ([]string, error) {
	if !bytes.Contains(record, []byte("workdir")) && !bytes.Contains(record, []byte("working_directory")) &&
		!bytes.Contains(record, []byte(`\\u`)) {
		return []string{cwd}, nil
	}
	calls, complete := recordedCalls(record, command, cwd)
	if !complete {
		return nil, errWorkdirComputed
	}
	var dirs []string
	for _, call := range calls {
		dirs = append(dirs, call.dir)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}

// A shellCall is where and by which program a record has a command run. The program is "" for the user's shell.
type shellCall struct{ dir, shell string }

// recordedCalls returns the calls in a record that run command, and whether it can hold no others.
func recordedCalls(record []byte, command, cwd string) (matching []shellCall, complete bool) {
	var all []shellCall
	computed := false
	session := `{"type":"session_meta","payload":{"cwd":` + agent.Quote(cwd) + "}}\n"
	formats := transcript.Formats{Client{}.Transcripts()}
	_, err := formats.Read(strings.NewReader(session+string(record)+"\n"), "", transcript.Handler{
		Call: func(c transcript.Call) {
			for _, call := range c.Calls {
				if call.Kind != policy.Shell {
					continue
				}
				found := shellCall{filepath.Clean(call.Dir), c.Shell}
				if all = append(all, found); call.Command == command {
					matching = append(matching, found)
				}
			}
		},
		Damage: func(transcript.Damage) { computed = true },
	})
	if len(matching) == 0 {
		matching = all // An argument list is spelled differently in the payload.
	}
	return matching, err == nil && !computed && len(matching) > 0
}
